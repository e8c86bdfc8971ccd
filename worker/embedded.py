"""The runner for an installation without Redis: it polls the Job table, and takes one job at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from worker.models import Job, Queue
from worker.presence import present, repeating
from worker.runner import run

POLL_SECONDS = 0.5


@contextmanager
def embedded_runner(only: Job | None = None) -> Iterator[None]:
    """Runs queued jobs, or only the given one, for as long as the block lasts."""
    stopping = Event()
    queued = Job.objects.filter(state=Job.State.QUEUED).order_by("pk")
    if only:
        queued = queued.filter(pk=only.pk)

    def run_next() -> None:
        if job_id := queued.values_list("pk", flat=True).first():
            run(job_id, stopping)

    with present([] if only else Queue.values), repeating(run_next, POLL_SECONDS, stopping):
        yield
