"""A command waits for its jobs here, and shows their progress."""

import time
from collections.abc import Sequence
from contextlib import ExitStack

from django.conf import settings
from django.db.models import QuerySet

from worker.embedded import polling
from worker.models import Job
from worker.presence import registered_worker
from worker.queueing import cancel_all
from worker.stopping import Terminated, raising_on_termination
from worker.summary import Summary
from workspace.core.errors import InputError
from workspace.core.outages import retry_on_outage

POLL_SECONDS = 0.2


def wait_for(job: Job) -> None:
    """Wait until the job is done, as `wait_for_all` does, and reload its row."""
    wait_for_all([job])
    retry_on_outage(job.refresh_from_db)


def wait_for_all(jobs: Sequence[Job]) -> None:
    """Wait for the jobs, and show their progress on standard error. Without Redis, run them here.

    Ctrl-C cancels them all, and so does the first that fails. After SIGTERM they can be resumed.
    """
    rows = Job.objects.filter(pk__in=[job.pk for job in jobs]).defer("log").order_by("pk")
    with raising_on_termination(), ExitStack() as runner:
        if not settings.REDIS_URL:
            runner.enter_context(registered_worker([]))  # it sweeps, but serves no queue
            runner.enter_context(polling(rows))
        try:
            stopped = _show_progress(rows)
        except Terminated:
            raise
        except KeyboardInterrupt:
            cancel_all(rows)
            raise
        if stopped:
            cancel_all(rows)
            where = f"{stopped.title}: " if len(jobs) > 1 else ""
            raise InputError(where + (stopped.error or f"Job {stopped.pk} was cancelled."))


def _show_progress(rows: QuerySet[Job]) -> Job | None:
    """Show progress until all jobs are done, or one fails or is cancelled. Return that one, if any."""
    from rich.console import Console  # slow to import, and few commands wait for a job
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    description = TextColumn("{task.description}", markup=False)
    columns = description, BarColumn(), TaskProgressColumn(), "{task.fields[left]}"
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, printed = bar.add_task("", left=""), {""}
        while (summary := retry_on_outage(lambda: Summary(list(rows.all())))).active and not summary.stopped:
            job, total = summary.active[0], len(summary.jobs)
            text = f"{job.title} ({summary.done} of {total} done)" if total > 1 else job.activity or job.title
            left = f"{summary.time_left} left" if summary.time_left else ""
            bar.update(task, description=text, completed=summary.percent, left=left)
            lines = [retry_on_outage(lambda: summary.missing_worker)] if settings.REDIS_URL else []
            # A log file gets a line for each activity and each tenth of the work, not a bar.
            if not console.is_terminal and job.activity:
                lines.append(f"{text} ({job.percent // 10 * 10}%)" if total == 1 and job.total else text)
            for line in lines:
                if line not in printed:
                    console.print(line)
                    printed.add(line)
            time.sleep(POLL_SECONDS)
    return summary.stopped[0] if summary.stopped else None
