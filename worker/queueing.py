"""Putting jobs on a queue and taking them off."""

import logging
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from worker.models import Job, Queue
from workspace.errors import InputError
from workspace.models import Team

logger = logging.getLogger(__name__)


def enqueue(team: Team, kind: str, title: str, queue: Queue, **arguments: Any) -> Job:
    job = Job.objects.create(team=team, kind=kind, title=title, queue=queue, arguments=arguments)
    publish(job)
    return job


def publish(job: Job) -> None:
    """Tells Celery once the row is committed. The embedded runner polls the table and needs no telling."""
    if settings.REDIS_URL:
        transaction.on_commit(lambda: _send(job))


def _send(job: Job) -> None:
    from kombu.exceptions import OperationalError

    from worker.tasks import run_job

    try:
        run_job.apply_async([job.pk], queue=str(job.queue), retry=False)
    except OperationalError as error:
        logger.warning("Redis can't be reached, so job %s waits until it is back: %s", job.pk, error)


def cancel(job: Job) -> None:
    """A running job's process is ended at its next heartbeat, and can publish nothing meanwhile."""
    active = Job.objects.filter(pk=job.pk, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    if not active.update(state=Job.State.CANCELLED, ended_at=timezone.now()):
        raise InputError(f"Job {job.pk} has already ended.")


def retry(job: Job) -> None:
    ended = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if not ended.update(
        state=Job.State.QUEUED, losses=0, error="", ended_at=None, published_at=timezone.now()
    ):
        raise InputError(f"Job {job.pk} has not failed and was not cancelled.")
    publish(job)
