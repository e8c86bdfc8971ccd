"""The sweeper queues again the jobs that a dead worker or an emptied Redis has left behind."""

from datetime import timedelta

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.functions import Now
from django.utils import timezone

from worker.attempts import Attempt
from worker.models import Job, Queue
from worker.queueing import has_messages, publish
from worker.timing import STALE_SECONDS

STALE_AFTER = timedelta(seconds=STALE_SECONDS)


def limit_transactions(connection: BaseDatabaseWrapper, **_: object) -> None:
    """Have PostgreSQL end a transaction on this connection that stays idle for too long.

    A process that freezes inside a transaction would otherwise keep its locks, and its job could never move
    on.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET idle_in_transaction_session_timeout = %s", [STALE_SECONDS * 1000])


def sweep() -> None:
    """Take back the running jobs that have no heartbeat, and send again those whose message may be lost."""
    now = timezone.now()
    for job in Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=Now() - STALE_AFTER):
        Attempt(job.pk, job.attempt).lose("The job's worker stopped answering.")
    # A second message for a job that was merely waiting is harmless: only one claim succeeds.
    # Still, none is sent while others wait, or an experiment that takes days would fill Redis with them.
    for queue in Queue.values:
        waiting = Job.objects.filter(state=Job.State.QUEUED, queue=queue, published_at__lt=now - STALE_AFTER)
        if not waiting.exists() or has_messages(queue):
            continue
        for job in waiting.order_by("pk"):
            if waiting.filter(pk=job.pk).update(published_at=now):
                publish(job)
