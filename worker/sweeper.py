"""Mends what a dead worker or an emptied Redis leaves behind."""

from datetime import timedelta

from django.utils import timezone

from worker.attempts import Attempt
from worker.models import Job
from worker.queueing import publish

STALE_AFTER = timedelta(seconds=60)


def sweep() -> None:
    now = timezone.now()
    for job in Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=now - STALE_AFTER):
        Attempt(job.pk, job.attempt).lose("The job's worker stopped answering.")
    # A second message for a job that was merely waiting is harmless: only one claim succeeds.
    waiting = Job.objects.filter(state=Job.State.QUEUED, published_at__lt=now - STALE_AFTER)
    for job in waiting.all():
        if waiting.filter(pk=job.pk).update(published_at=now):
            publish(job)
