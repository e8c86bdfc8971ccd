"""SIGTERM, which asks work to stop for now. Ctrl-C gives it up."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import current_thread, main_thread

STATUS = 128 + signal.SIGTERM  # of a process that has stopped as it was asked


class Terminated(KeyboardInterrupt):
    """It cleans up as Ctrl-C does, and cancels nothing."""


@contextmanager
def raising_on_termination() -> Iterator[None]:
    """Only the first signal raises, as a second may come while a checkpoint is saved."""
    if current_thread() is not main_thread():  # where no signal arrives
        yield
        return
    earlier = {stop: signal.getsignal(stop) for stop in (signal.SIGTERM, signal.SIGHUP)}
    stops = [stop for stop in earlier if earlier[stop] is not signal.SIG_IGN]  # as under nohup

    def terminate(*_: object) -> None:
        for stop in stops:
            signal.signal(stop, lambda *_: None)  # a child would inherit SIG_IGN
        raise Terminated

    for stop in stops:
        signal.signal(stop, terminate)
    try:
        yield
    finally:
        for stop in stops:
            signal.signal(stop, earlier[stop])


@dataclass
class Stop:
    is_asked: bool = False


@contextmanager
def deferring_termination() -> Iterator[Stop]:
    """For work that has something to save. It watches `is_asked`, and the block then ends in `Terminated`."""
    stop = Stop()
    if current_thread() is not main_thread():
        yield stop
        return
    earlier = signal.signal(signal.SIGTERM, lambda *_: setattr(stop, "is_asked", True))
    try:
        yield stop
    finally:
        if not stop.is_asked:  # else a second signal would cut the cleaning up short
            signal.signal(signal.SIGTERM, earlier)
    if stop.is_asked:
        raise Terminated
