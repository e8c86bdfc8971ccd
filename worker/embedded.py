"""Runners that poll the Job table: for an installation without Redis, and for interactive jobs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Event

from django.db.models import QuerySet

from worker.models import Job, Queue
from worker.presence import present, repeating
from worker.runner import run

POLL_SECONDS = 0.5


def polling(jobs: QuerySet[Job]) -> AbstractContextManager[None]:
    """Runs those of the jobs that are queued, one at a time, for as long as the block lasts."""
    stopping = Event()
    queued = jobs.filter(state=Job.State.QUEUED).order_by("pk").values_list("pk", flat=True)

    def run_all() -> None:
        while not stopping.is_set() and (job_id := queued.first()):
            run(job_id, stopping)

    return repeating(run_all, POLL_SECONDS, stopping)


@contextmanager
def embedded_runner(only: Job | QuerySet[Job] | None = None) -> Iterator[None]:
    """Runs queued jobs, or only the given ones. Interactive jobs have a slot of their own."""
    if only is not None:
        with present([]), polling(Job.objects.filter(pk=only.pk) if isinstance(only, Job) else only):
            yield
        return
    usual, interactive = (polling(Job.objects.filter(interactive=kind)) for kind in (False, True))
    with present(Queue.values), usual, interactive:
        yield
