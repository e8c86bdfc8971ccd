"""Subjects' requests have threads of their own, so that they never queue behind researchers' slow pages."""

from dataclasses import dataclass

from django.conf import settings
from django.db import connection
from waitress.channel import HTTPChannel
from waitress.task import ThreadedTaskDispatcher

from workspace.core.thread_priority import serving_a_subject


@dataclass(frozen=True)
class SubjectsTurn:
    channel: HTTPChannel

    def service(self) -> None:
        with serving_a_subject():
            self.channel.service()

    def cancel(self) -> None:
        self.channel.cancel()


class Lanes:
    """Stands in for waitress's dispatcher, which keeps all other requests."""

    def __init__(self, others: ThreadedTaskDispatcher) -> None:
        self._others, self._subjects = others, ThreadedTaskDispatcher()
        # SQLite has one writer, and more threads would only poll for its lock. PostgreSQL makes them wait.
        self._subjects.set_thread_count(1 if connection.vendor == "sqlite" else 4)
        self._starts = ("/s/", f"{settings.FORCE_SCRIPT_NAME or ''}/s/")

    def add_task(self, channel: HTTPChannel) -> None:
        path = getattr(channel.requests[0], "path", "")  # a malformed request has none
        # A client that sends requests ahead and reads no replies can hold a thread up. No browser does.
        if path.startswith(self._starts) and len(channel.requests) == 1:
            self._subjects.add_task(SubjectsTurn(channel))
        else:
            self._others.add_task(channel)

    def shutdown(self) -> None:
        self._subjects.shutdown()
        self._others.shutdown()
