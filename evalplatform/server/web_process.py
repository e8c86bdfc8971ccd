"""This module starts a web process. A new interpreter imports it before Django is set up."""

import gc
import multiprocessing
import os
import signal
from collections.abc import Awaitable, Callable
from threading import Thread

from django.urls import reverse


def load_application() -> Callable[..., Awaitable[None]]:
    """Set Django up in this process, and return the ASGI application that Granian calls."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # until Granian handles it, Ctrl-C is for the main process
    Thread(target=_exit_with_parent, daemon=True).start()
    from evalplatform.wsgi import application  # noqa: I001  (it sets Django up, so it comes first)
    from evalplatform.server.gateway import Gateway

    reverse("health")  # imports every view now, so that the first subject doesn't wait for it
    gc.freeze()  # or each full collection walks all that was imported, while every subject waits
    gc.set_threshold(20_000)  # most of a request's objects are freed by the time it ends
    return Gateway(application)


def _exit_with_parent() -> None:
    """End this process when the main one ends, so that even a killed server frees its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
