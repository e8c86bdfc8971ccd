"""This module gives subjects priority among the server's threads, which share an interpreter lock.

A request lets go of that lock at each step of each query. Beside a busy thread it waits 5 ms to get it back,
a hundred times over.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

LONGEST_WAIT = 0.1  # seconds, so that a long read ends however busy the subjects are

_changed = Condition()
_requests = 0


@contextmanager
def serving_a_subject() -> Iterator[None]:
    """Mark the block as a subject's request, which long reads wait for."""
    _count(1)
    try:
        yield
    finally:
        _count(-1)


def give_way() -> None:
    """Wait briefly while subjects are being served. A long read calls this every few milliseconds."""
    with _changed:
        _changed.wait_for(lambda: not _requests, LONGEST_WAIT)


def _count(change: int) -> None:
    global _requests
    with _changed:
        _requests += change
        if not _requests:
            _changed.notify_all()
