"""Mends what a dead worker or an emptied Redis leaves behind."""

from datetime import timedelta

from django.utils import timezone

from worker.attempts import Attempt
from worker.models import Job, Queue
from worker.queueing import has_messages, publish

STALE_AFTER = timedelta(seconds=60)


def sweep() -> None:
    now = timezone.now()
    for job in Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=now - STALE_AFTER):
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
