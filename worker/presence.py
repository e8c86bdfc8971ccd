"""Workers record that they are alive, so that a page can say when a queue has no worker."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone

from worker.background import repeating
from worker.models import Job, Worker
from worker.sweeper import STALE_AFTER, limit_transactions, sweep
from worker.timing import STALE_SECONDS

HEARTBEAT_SECONDS = min(5, STALE_SECONDS / 4)
GONE_AFTER = timedelta(seconds=30)


@contextmanager
def registered_worker(queues: Sequence[str]) -> Iterator[None]:
    """Record this process as a live worker of the queues during the block, and sweep up lost jobs."""
    name, last_beat = uuid.uuid4().hex, timezone.now()

    def beat() -> None:
        nonlocal last_beat
        limit_transactions(connection)
        now = timezone.now()
        for queue in queues:
            Worker.objects.update_or_create(name=name, queue=queue, defaults={"seen_at": now})
        Worker.objects.filter(seen_at__lt=now - GONE_AFTER).delete()
        # After an outage or a sleep every heartbeat is old, so running jobs get a round to beat again.
        was_away, last_beat = timezone.now() - last_beat > STALE_AFTER / 2, timezone.now()
        if not was_away:
            sweep()

    try:
        with repeating(beat, HEARTBEAT_SECONDS, Event()):
            yield
    finally:
        with suppress(DatabaseError, InterfaceError):  # the row expires by itself
            Worker.objects.filter(name=name).delete()


def missing_worker(job: Job) -> str:
    """Return a message that says how to start the worker that an unfinished job lacks, or ""."""
    recently = timezone.now() - GONE_AFTER
    beating = job.state == Job.State.RUNNING and job.heartbeat_at and job.heartbeat_at > recently
    if not job.is_active or beating or Worker.objects.filter(queue=job.queue, seen_at__gt=recently).exists():
        return ""
    command = f"evalplatform worker --queues {job.queue}" if settings.REDIS_URL else "evalplatform serve"
    return f"No worker is alive for the {job.queue} queue. Start one with: {command}"
