from dataclasses import dataclass
from datetime import timedelta
from statistics import mean

from django.utils import timezone

from worker.models import Job
from worker.presence import missing_worker


@dataclass(frozen=True)
class Summary:
    """Several jobs as one piece of work."""

    jobs: list[Job]

    @property
    def active(self) -> list[Job]:
        """Those that are running come first."""
        return sorted(
            (job for job in self.jobs if job.is_active), key=lambda job: job.state != Job.State.RUNNING
        )

    @property
    def stopped(self) -> list[Job]:
        """Those that failed come before those that were cancelled."""
        return sorted((job for job in self.jobs if job.can_retry), key=lambda job: not job.error)

    @property
    def state(self) -> str:
        return next((job.state for job in self.active + self.stopped), Job.State.DONE)

    @property
    def missing_worker(self) -> str:
        return missing_worker(self.active[0]) if self.active else ""

    @property
    def done(self) -> int:
        return sum(job.state == Job.State.DONE for job in self.jobs)

    @property
    def percent(self) -> int:
        shares = [job.percent if job.state in (Job.State.RUNNING, Job.State.DONE) else 0 for job in self.jobs]
        return sum(shares) // max(len(shares), 1)

    @property
    def time_left(self) -> timedelta | None:
        """Takes the waiting jobs to last as long as the others, shared among as many workers as now."""
        running = [job for job in self.active if job.state == Job.State.RUNNING]
        ends = [(job.started_at, job.ended_at) for job in self.jobs if job.state == Job.State.DONE]
        ends += [(job.started_at, job.expected_end) for job in running]
        lengths = [(end - start).total_seconds() for start, end in ends if start and end]
        if not (running and lengths):
            return None
        now, length = timezone.now(), mean(lengths)
        left = [(job.expected_end - now).total_seconds() if job.expected_end else length for job in running]
        waiting = length * (len(self.active) - len(running))
        return timedelta(seconds=max(1, round((sum(left) + waiting) / len(running))))
