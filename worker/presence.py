"""Which queues have a living worker, and the chores that each worker does in the background."""

import logging
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, Thread

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone

from worker.models import Job, Worker
from worker.sweeper import STALE_AFTER, limit_transactions, sweep
from worker.timing import STALE_SECONDS
from workspace.core.outages import patiently

SIGN_SECONDS = min(5, STALE_SECONDS / 4)
GONE_AFTER = timedelta(seconds=30)
logger = logging.getLogger(__name__)


@contextmanager
def repeating(chore: Callable[[], None], seconds: float, stopping: Event) -> Iterator[None]:
    """Repeats the chore in a thread that outlives its errors. Leaving the block sets `stopping`."""

    def repeat() -> None:
        while not stopping.is_set():
            try:
                patiently(chore, stopping)
            except Exception:
                logger.exception("A background chore failed, and will be tried again")
                connection.close()
            stopping.wait(seconds)
        connection.close()

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


@contextmanager
def present(queues: Sequence[str]) -> Iterator[None]:
    """Shows this process as a worker of the queues, and sweeps."""
    name, signed = uuid.uuid4().hex, timezone.now()

    def sign() -> None:
        nonlocal signed
        limit_transactions(connection)
        now = timezone.now()
        for queue in queues:
            Worker.objects.update_or_create(name=name, queue=queue, defaults={"seen_at": now})
        Worker.objects.filter(seen_at__lt=now - GONE_AFTER).delete()
        # After an outage or a sleep every heartbeat is old, so living jobs get a round to show themselves.
        was_away, signed = timezone.now() - signed > STALE_AFTER / 2, timezone.now()
        if not was_away:
            sweep()

    try:
        with repeating(sign, SIGN_SECONDS, Event()):
            yield
    finally:
        with suppress(DatabaseError, InterfaceError):  # the sign fades by itself
            Worker.objects.filter(name=name).delete()


def missing_worker(job: Job) -> str:
    """Why nothing is working on an unfinished job and how to mend that; empty when all is well."""
    recently = timezone.now() - GONE_AFTER
    beating = job.state == Job.State.RUNNING and job.heartbeat_at and job.heartbeat_at > recently
    if not job.is_active or beating or Worker.objects.filter(queue=job.queue, seen_at__gt=recently).exists():
        return ""
    command = f"evalplatform worker --queues {job.queue}" if settings.REDIS_URL else "evalplatform serve"
    return f"No worker is alive for the {job.queue} queue. Start one with: {command}"
