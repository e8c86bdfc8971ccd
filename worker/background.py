"""A worker's chores, such as polling for jobs, repeat in background threads."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from django.db import connection

from workspace.core.outages import retry_on_outage

logger = logging.getLogger(__name__)


@contextmanager
def repeating(chore: Callable[[], None], seconds: float, stopping: Event) -> Iterator[None]:
    """Repeat the chore in a thread, even after errors. Leaving the block sets `stopping` and waits."""

    def repeat() -> None:
        while not stopping.is_set():
            try:
                retry_on_outage(chore, stopping)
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
