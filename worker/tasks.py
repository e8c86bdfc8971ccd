"""The Celery side: one task, which carries a job's id."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from celery import shared_task
from celery.signals import worker_shutting_down
from django.db import connection

from worker.embedded import polling
from worker.models import Job
from worker.presence import present
from worker.runner import run

_stopping = Event()


@shared_task(name="worker.run_job")
def run_job(job_id: int) -> None:
    try:
        run(job_id, _stopping)
    finally:
        connection.close()


@contextmanager
def attend(queues: list[str]) -> Iterator[None]:
    """Wraps a Celery worker's life. On shutdown its jobs are handed back, as one may last for days."""
    worker_shutting_down.connect(lambda **_: _stopping.set(), weak=False)
    with present(queues), polling(Job.objects.filter(interactive=True, queue__in=queues)):
        yield
