"""These runners poll the Job table: for all jobs where there is no Redis, and else for interactive ones."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Event

from django.db.models import QuerySet

from worker.background import repeating
from worker.models import Job, Queue
from worker.presence import registered_worker
from worker.runner import run

POLL_SECONDS = 0.5


def polling(jobs: QuerySet[Job]) -> AbstractContextManager[None]:
    """Run the queued ones among these jobs, one at a time, for as long as the block lasts."""
    stopping = Event()
    queued = jobs.filter(state=Job.State.QUEUED).order_by("pk").values_list("pk", flat=True)

    def run_all() -> None:
        while not stopping.is_set() and (job_id := queued.first()):
            run(job_id, stopping)

    return repeating(run_all, POLL_SECONDS, stopping)


@contextmanager
def embedded_runner() -> Iterator[None]:
    """Run all queued jobs during the block. Interactive jobs have a thread of their own."""
    usual, interactive = (polling(Job.objects.filter(interactive=kind)) for kind in (False, True))
    with registered_worker(Queue.values), usual, interactive:
        yield
