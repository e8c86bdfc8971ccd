"""Putting jobs on a queue and taking them off."""

import logging
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from worker.models import Job, Queue
from workspace.core.errors import InputError
from workspace.models import Team

logger = logging.getLogger(__name__)


def enqueue(
    team: Team, kind: str, title: str, queue: Queue, *, interactive: bool = False, **arguments: Any
) -> Job:
    job = Job.objects.create(
        team=team, kind=kind, title=title, queue=queue, interactive=interactive, arguments=arguments
    )
    publish(job)
    return job


def publish(job: Job) -> None:
    """Tells Celery once the row is committed. Other runners poll the table, and need no telling."""
    if settings.REDIS_URL and not job.interactive:
        transaction.on_commit(lambda: _send(job))


def _send(job: Job) -> None:
    from kombu.exceptions import OperationalError

    from worker.tasks import run_job

    try:
        run_job.apply_async([job.pk], queue=str(job.queue), retry=False)
    except OperationalError as error:
        logger.warning("Redis can't be reached, so job %s waits until it is back: %s", job.pk, error)


def has_messages(queue: str) -> bool:
    """False also when Redis can't say."""
    if not settings.REDIS_URL:
        return False
    from redis import Redis, RedisError

    try:
        with Redis.from_url(settings.REDIS_URL, socket_timeout=3, socket_connect_timeout=3) as client:
            return bool(client.llen(queue))
    except RedisError:
        return False


def cancel_all(jobs: QuerySet[Job]) -> int:
    """Returns how many had not ended."""
    active = jobs.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])
    return active.update(state=Job.State.CANCELLED, ended_at=timezone.now())


def cancel(job: Job) -> None:
    """A running job's process is ended at its next heartbeat, and can publish nothing meanwhile."""
    if not cancel_all(Job.objects.filter(pk=job.pk)):
        raise InputError(f"Job {job.pk} has already ended.")


def retry(job: Job) -> None:
    ended = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if not ended.update(
        state=Job.State.QUEUED, losses=0, error="", ended_at=None, published_at=timezone.now()
    ):
        raise InputError(f"Job {job.pk} has not failed and was not cancelled.")
    publish(job)
