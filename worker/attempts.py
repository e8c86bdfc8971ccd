"""An attempt is one worker's claim on a job, and all that it writes to the job's row.

Each write checks that the claim still holds, so a process that wakes up late can do no harm.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from time import monotonic

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import F, QuerySet, TextField, Value
from django.db.models.functions import Concat, Now, Right
from django.utils import timezone

from worker.models import Job
from worker.queueing import publish
from workspace.core.outages import is_outage, wait_for_database

Lock = AbstractContextManager[object] | None
MAX_LOSSES = 3
LOG_CHARACTERS = 100_000
REPORT_SECONDS = 0.5


class ClaimLost(Exception):
    """The job was cancelled, or has moved on to another attempt."""


@dataclass
class Attempt:
    """An attempt is one try at a job. A handler reports progress and stores results through it."""

    job_id: int
    number: int
    _first_report: tuple[float, int] | None = None  # its time, and the work done by then
    _last_report: tuple[float, str] = (0.0, "")  # its time and its activity

    @property
    def _rows(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job_id, attempt=self.number)

    def _update(self, **changes: object) -> bool:
        """Change the job's row if the claim still holds, and return whether it does."""
        return bool(self._rows.filter(state=Job.State.RUNNING).update(**changes))

    def beat(self) -> bool:
        """Record a heartbeat, and return whether the claim still holds."""
        return self._update(heartbeat_at=Now())  # the database's clock, since machines' clocks differ

    def has_finished(self) -> bool:
        return self._rows.filter(state=Job.State.DONE).exists()

    def log(self, text: str) -> None:
        """Append text to the job's log, which keeps only its last LOG_CHARACTERS."""
        if text:
            longer = Concat("log", Value(text.replace("\0", "")), output_field=TextField())
            self._rows.update(log=Right(longer, LOG_CHARACTERS))

    def report(self, activity: str, done: int = 0, total: int = 0) -> None:
        """Record the job's progress, or raise ClaimLost if the job is no longer this attempt's.

        The time left is estimated from the pace since the first report that had a total.
        """
        now = monotonic()
        if total and self._first_report is None:
            self._first_report = (now, done)
        if now - self._last_report[0] < REPORT_SECONDS and activity == self._last_report[1]:
            return
        self._last_report = (now, activity)
        expected_end = None
        if self._first_report and done > self._first_report[1]:
            pace = (now - self._first_report[0]) / (done - self._first_report[1])
            expected_end = timezone.now() + timedelta(seconds=pace * (total - done))
        try:
            if not self._update(activity=activity, done=done, total=total, expected_end=expected_end):
                raise ClaimLost
        except (DatabaseError, InterfaceError) as error:
            if connection.in_atomic_block or not is_outage(error):
                raise
            connection.close()  # the work goes on, and a later report connects again

    def publishing(self, lock: Lock = None) -> AbstractContextManager[None]:
        """Open the transaction that stores the job's result and marks the job as done.

        It raises ClaimLost unless the claim still holds. `lock` is entered first, once the database answers.
        """
        return _transaction(lock, self.finish)

    def holding(self, lock: Lock = None, *, checkpoint: bool = False) -> AbstractContextManager[None]:
        """Open a transaction as `publishing` does, but let the job go on afterwards.

        Saving a checkpoint resets the count of lost attempts.
        """
        changes = {"losses": 0} if checkpoint else {}
        return _transaction(lock, lambda: self._update(heartbeat_at=Now(), **changes))

    def finish(self) -> bool:
        """Mark the job as done, and return whether the claim still held."""
        return self._update(state=Job.State.DONE, activity="", ended_at=timezone.now())

    def fail(self, error: str) -> None:
        """Mark the job as failed, with the error that its page shows."""
        self._update(state=Job.State.FAILED, error=error.replace("\0", ""), ended_at=timezone.now())

    def hand_back(self, **changes: object) -> None:
        """Put the job back in its queue for another attempt."""
        if self._update(state=Job.State.QUEUED, published_at=timezone.now(), **changes):
            publish(Job.objects.get(pk=self.job_id))

    def lose(self, cause: str) -> None:
        """Record that the attempt's process vanished, and queue the job again.

        The job fails instead once it has lost MAX_LOSSES attempts.
        """
        job = self._rows.filter(state=Job.State.RUNNING).first()
        if job is None:
            return
        self.log(f"{cause}\n")
        if job.losses + 1 < MAX_LOSSES:
            self.hand_back(losses=F("losses") + 1)
        else:
            self.fail(f"{cause} That happened {MAX_LOSSES} times.")


@contextmanager
def _transaction(lock: Lock, confirm_claim: Callable[[], bool]) -> Iterator[None]:
    """Wait for the database, take the lock, and run the block in a transaction if the claim still holds."""
    wait_for_database()
    with lock or nullcontext(), transaction.atomic():
        if not confirm_claim():
            raise ClaimLost
        yield


def claim(job_id: int) -> Attempt | None:
    """Start the next attempt at a queued job. Of callers that race, all but one get None."""
    queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    last = queued.values_list("attempt", flat=True).first()
    fresh = {"done": 0, "total": 0, "activity": "Starting", "expected_end": None}
    if last is not None and queued.filter(attempt=last).update(
        state=Job.State.RUNNING, attempt=last + 1, started_at=timezone.now(), heartbeat_at=Now(), **fresh
    ):
        return Attempt(job_id, last + 1)
    return None
