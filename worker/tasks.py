"""The Celery side: one task, which carries a job's id."""

from contextlib import AbstractContextManager
from threading import Event

from celery import shared_task
from celery.signals import worker_shutting_down
from django.db import connection

from worker.presence import present
from worker.runner import run

_stopping = Event()


@shared_task(name="worker.run_job")
def run_job(job_id: int) -> None:
    try:
        run(job_id, _stopping)
    finally:
        connection.close()


def attend(queues: list[str]) -> AbstractContextManager[None]:
    """Wraps a Celery worker's life. On shutdown its jobs are handed back, as one may last for days."""
    worker_shutting_down.connect(lambda **_: _stopping.set(), weak=False)
    return present(queues)
