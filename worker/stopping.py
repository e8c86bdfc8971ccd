"""This module handles SIGTERM, which asks work to stop so that it can resume. Ctrl-C cancels it instead."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import current_thread, main_thread

TERMINATED_STATUS = 128 + signal.SIGTERM  # the exit status of a process that stopped when it was asked to


class Terminated(KeyboardInterrupt):
    """The process was asked to stop. It cleans up as after Ctrl-C, but cancels no job."""


@contextmanager
def raising_on_termination() -> Iterator[None]:
    """Raise Terminated in the block on SIGTERM or SIGHUP.

    Only the first signal raises, as a second may come while a checkpoint is being saved.
    """
    if current_thread() is not main_thread():  # signals reach only the main thread
        yield
        return
    handlers = {sig: signal.getsignal(sig) for sig in (signal.SIGTERM, signal.SIGHUP)}
    caught = [sig for sig in handlers if handlers[sig] is not signal.SIG_IGN]  # nohup ignores SIGHUP

    def terminate(*_: object) -> None:
        for sig in caught:
            signal.signal(sig, lambda *_: None)  # a child would inherit SIG_IGN
        raise Terminated

    for sig in caught:
        signal.signal(sig, terminate)
    try:
        yield
    finally:
        for sig in caught:
            signal.signal(sig, handlers[sig])


@dataclass
class Stop:
    """This flag tells running work whether SIGTERM has arrived."""

    is_asked: bool = False

    def ask(self, *_: object) -> None:
        self.is_asked = True


@contextmanager
def deferring_termination() -> Iterator[Stop]:
    """Put off SIGTERM until the block ends, and raise Terminated then.

    Work that has something to save checks `is_asked` on the yielded flag.
    """
    stop = Stop()
    if current_thread() is not main_thread():
        yield stop
        return
    handler = signal.signal(signal.SIGTERM, stop.ask)
    try:
        yield stop
    finally:
        if not stop.is_asked:  # or else a second signal would interrupt the clean-up
            signal.signal(signal.SIGTERM, handler)
    if stop.is_asked:
        raise Terminated
