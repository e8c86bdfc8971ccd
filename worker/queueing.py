"""These functions queue, cancel and retry jobs."""

import logging

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from worker.models import Job, Queue
from workspace.core.errors import InputError
from workspace.models import Team

TASK_NAME = "worker.run_job"  # messages that wait in Redis carry it, so it must never change
logger = logging.getLogger(__name__)


def enqueue(
    team: Team, kind: str, title: str, queue: Queue, *, interactive: bool = False, **arguments: object
) -> Job:
    """Create and queue a job, which passes `arguments` to the handler of its kind."""
    job = Job.objects.create(
        team=team, kind=kind, title=title, queue=queue, interactive=interactive, arguments=arguments
    )
    publish(job)
    return job


def publish(job: Job) -> None:
    """Send a queued job to Celery once its row is committed. Other runners poll, and need no message."""
    if settings.REDIS_URL and not job.interactive:
        transaction.on_commit(lambda: _send(job))


def _send(job: Job) -> None:
    # Imported here, so that an installation without Redis never loads Celery.
    from celery import current_app
    from kombu.exceptions import OperationalError

    try:
        current_app.send_task(TASK_NAME, [job.pk], queue=str(job.queue), retry=False, ignore_result=True)
    except OperationalError as error:
        logger.warning("Redis can't be reached, so job %s waits until it is back: %s", job.pk, error)


def has_messages(queue: str) -> bool:
    """Return whether messages wait in the Redis queue. If Redis can't be reached, return False."""
    if not settings.REDIS_URL:
        return False
    from redis import Redis, RedisError

    try:
        with Redis.from_url(settings.REDIS_URL, socket_timeout=3, socket_connect_timeout=3) as client:
            return bool(client.llen(queue))
    except RedisError:
        return False


def cancel_all(jobs: QuerySet[Job]) -> int:
    """Cancel those of the jobs that have not ended, and return their number."""
    active = jobs.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])
    return active.update(state=Job.State.CANCELLED, ended_at=timezone.now())


def cancel(job: Job) -> None:
    """Cancel a job. If it is running, it can store nothing more, and is killed at its next heartbeat."""
    if not cancel_all(Job.objects.filter(pk=job.pk)):
        raise InputError(f"Job {job.pk} has already ended.")


def retry(job: Job) -> None:
    """Queue a failed or cancelled job again."""
    ended = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if not ended.update(
        state=Job.State.QUEUED, losses=0, error="", ended_at=None, published_at=timezone.now()
    ):
        raise InputError(f"Job {job.pk} can't be retried, as it has neither failed nor been cancelled.")
    publish(job)
