"""The `job` command lists, inspects, cancels and retries jobs."""

from typing import Any

from worker import queueing
from worker.flags import add_device_argument
from worker.models import Job
from worker.waiting import wait_for
from workspace.cli.base import CommandGroup
from workspace.core.errors import InputError


def find_job(number: int) -> Job:
    if job := Job.objects.filter(pk=number).first():
        return job
    raise InputError(f"There is no job {number}. `evalplatform job list` shows them.")


class Command(CommandGroup):
    help = "List, inspect, cancel and retry jobs."

    def add_actions(self) -> None:
        self.action(self.list)
        parsers = [self.action(method) for method in (self.log, self.cancel, self.retry)]
        for parser in parsers:
            parser.add_argument("number", type=int)
        add_device_argument(parsers[-1])

    def list(self, **options: Any) -> None:
        """List the jobs, newest first."""
        for job in Job.objects.defer("log"):
            self.stdout.write(f"{job.pk}\t{job.state}\t{job.percent}%\t{job.title}")

    def log(self, number: int, **options: Any) -> None:
        """Print a job's log and error."""
        job = find_job(number)
        self.stdout.write(job.log + job.error)

    def cancel(self, number: int, **options: Any) -> None:
        """Cancel a queued or running job."""
        queueing.cancel(find_job(number))

    def retry(self, number: int, **options: Any) -> None:
        """Run a failed or cancelled job again, and wait for it."""
        queueing.retry(find_job(number))
        wait_for(find_job(number))
