"""One claim on a job. Each write checks the claim, so a process that wakes late is harmless."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from time import monotonic
from typing import Any

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import F, QuerySet, TextField, Value
from django.db.models.functions import Concat, Now, Right
from django.utils import timezone

from worker.models import Job
from worker.queueing import publish
from workspace.core.outages import is_outage, wait_for_database

MAX_LOSSES = 3
LOG_CHARACTERS = 100_000
REPORT_SECONDS = 0.5


class ClaimLost(Exception):
    """The job was cancelled, or has moved on to another attempt."""


@dataclass
class Attempt:
    job_id: int
    number: int
    _first_report: tuple[float, int] | None = None
    _last_report: tuple[float, str] = (0.0, "")

    @property
    def _rows(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job_id, attempt=self.number)

    def _update(self, **changes: Any) -> bool:
        return bool(self._rows.filter(state=Job.State.RUNNING).update(**changes))

    def beat(self) -> bool:
        """Returns whether the claim still holds."""
        return self._update(heartbeat_at=Now())  # the database's clock, as the machines' may differ

    def has_finished(self) -> bool:
        return self._rows.filter(state=Job.State.DONE).exists()

    def log(self, text: str) -> None:
        if text:
            longer = Concat("log", Value(text.replace("\0", "")), output_field=TextField())
            self._rows.update(log=Right(longer, LOG_CHARACTERS))

    def report(self, activity: str, done: int = 0, total: int = 0) -> None:
        """Records progress. Time left follows the pace since the first report that had a total."""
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

    @contextmanager
    def publishing(self, lock: AbstractContextManager[object] | None = None) -> Iterator[None]:
        """The writes inside commit together with the job's end, and only if the claim still holds.

        `lock` is entered first, once the database answers.
        """
        wait_for_database()
        with lock or nullcontext(), transaction.atomic():
            if not self.finish():
                raise ClaimLost
            yield

    @contextmanager
    def holding(
        self, lock: AbstractContextManager[object] | None = None, *, checkpoint: bool = False
    ) -> Iterator[None]:
        """As `publishing`, and the job goes on. A checkpoint makes up for the attempts lost so far."""
        wait_for_database()
        with lock or nullcontext(), transaction.atomic():
            if not self._update(heartbeat_at=Now(), **({"losses": 0} if checkpoint else {})):
                raise ClaimLost
            yield

    def finish(self) -> bool:
        return self._update(state=Job.State.DONE, activity="", ended_at=timezone.now())

    def fail(self, error: str) -> None:
        self._update(state=Job.State.FAILED, error=error.replace("\0", ""), ended_at=timezone.now())

    def hand_back(self, **changes: Any) -> None:
        if self._update(state=Job.State.QUEUED, published_at=timezone.now(), **changes):
            publish(Job.objects.get(pk=self.job_id))

    def lose(self, cause: str) -> None:
        """The attempt's process vanished. The job is queued again, a bounded number of times."""
        job = self._rows.filter(state=Job.State.RUNNING).first()
        if job is None:
            return
        self.log(f"{cause}\n")
        if job.losses + 1 < MAX_LOSSES:
            self.hand_back(losses=F("losses") + 1)
        else:
            self.fail(f"{cause} That happened {MAX_LOSSES} times.")


def claim(job_id: int) -> Attempt | None:
    """Of any number of callers, one gets the attempt."""
    queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    last = queued.values_list("attempt", flat=True).first()
    now = timezone.now()
    fresh = {"done": 0, "total": 0, "activity": "Starting", "expected_end": None}
    if last is not None and queued.filter(attempt=last).update(
        state=Job.State.RUNNING, attempt=last + 1, started_at=now, heartbeat_at=Now(), **fresh
    ):
        return Attempt(job_id, last + 1)
    return None
