"""This module holds the one Celery task, which runs the job whose id it is sent."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Event

from celery import shared_task
from celery.signals import worker_shutting_down
from django.db import connection

from worker.embedded import polling
from worker.models import Job
from worker.presence import registered_worker
from worker.queueing import TASK_NAME
from worker.runner import run

_stopping = Event()


@shared_task(name=TASK_NAME)
def run_job(job_id: int) -> None:
    with closing(connection):
        run(job_id, _stopping)


@contextmanager
def serving_queues(queues: list[str]) -> Iterator[None]:
    """Mark a Celery worker as alive during the block, and run its queues' interactive jobs.

    On shutdown its running jobs go back to their queue, as one may last for days.
    """
    worker_shutting_down.connect(lambda **_: _stopping.set(), weak=False)
    with registered_worker(queues), polling(Job.objects.filter(interactive=True, queue__in=queues)):
        yield
