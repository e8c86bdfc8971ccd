"""A summary gives the joint progress of several jobs, for a page or a progress bar."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from worker.models import Job
from worker.presence import missing_worker


@dataclass(frozen=True)
class Summary:
    """A summary treats several jobs as one piece of work."""

    jobs: list[Job]

    @property
    def active(self) -> list[Job]:
        """Return the jobs that have not ended, with the running ones first."""
        return sorted(
            (job for job in self.jobs if job.is_active), key=lambda job: job.state != Job.State.RUNNING
        )

    @property
    def stopped(self) -> list[Job]:
        """Return the jobs that failed, and then those that were cancelled."""
        return sorted((job for job in self.jobs if job.can_retry), key=lambda job: not job.error)

    @property
    def state(self) -> str:
        return next((job.state for job in self.active + self.stopped), Job.State.DONE)

    @property
    def missing_worker(self) -> str:
        return missing_worker(self.active[0]) if self.active else ""

    @property
    def done(self) -> int:
        """Return the number of jobs that are done."""
        return sum(job.state == Job.State.DONE for job in self.jobs)

    @property
    def percent(self) -> int:
        shares = [job.percent if job.state in (Job.State.RUNNING, Job.State.DONE) else 0 for job in self.jobs]
        return sum(shares) // max(len(shares), 1)

    @property
    def time_left(self) -> timedelta | None:
        """Estimate the time until all jobs are done.

        It assumes that the waiting jobs last as long as the others, and that as many workers run as now.
        """
        running = [job for job in self.active if job.state == Job.State.RUNNING]
        periods = [(job.started_at, job.ended_at) for job in self.jobs if job.state == Job.State.DONE]
        periods += [(job.started_at, job.expected_end) for job in running]
        durations = [(end - start).total_seconds() for start, end in periods if start and end]
        if not (running and durations):
            return None
        now, typical = timezone.now(), sum(durations) / len(durations)
        left = [(job.expected_end - now).total_seconds() if job.expected_end else typical for job in running]
        waiting = typical * (len(self.active) - len(running))
        return timedelta(seconds=max(1, round((sum(left) + waiting) / len(running))))
