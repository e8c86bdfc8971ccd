"""More processes for the web server, since one Python process uses one core."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from django.db import connections


@contextmanager
def copies(count: int, work: Callable[[], None]) -> Iterator[None]:
    """They work for as long as the block lasts. Enter it before any thread starts, as a fork keeps none."""
    connections.close_all()  # or all would speak on one connection
    forked = [multiprocessing.get_context("fork").Process(target=_copy, args=[work]) for _ in range(count)]
    for process in forked:
        process.start()
    try:
        yield
    finally:
        for process in forked:
            process.terminate()
        for process in forked:
            process.join()


def _copy(work: Callable[[], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    with suppress(KeyboardInterrupt):  # which SIGTERM raises
        Thread(target=_exit_with_parent, daemon=True).start()
        work()


def _exit_with_parent() -> None:
    """Even a killed server must free its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
