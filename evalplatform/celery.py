"""This module defines the Celery app, through which jobs reach workers when there is a Redis."""

from celery import Celery
from django.conf import settings

app = Celery("evalplatform", broker=settings.REDIS_URL, include=["worker.tasks"])
app.conf.update(
    # With late acknowledgement, Redis hands a task that outlives its visibility timeout to a second worker.
    # The Job row and the sweeper make up for a message that is lost.
    task_acks_late=False,
    task_ignore_result=True,
    worker_hijack_root_logger=False,  # ours keeps addresses and ids out
    worker_disable_prefetch=True,
    worker_prefetch_multiplier=1,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 3, "max_retries": 1},
)
app.set_default()  # for every thread, not only this one
