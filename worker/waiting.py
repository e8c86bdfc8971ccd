"""Waiting for a job on the command line."""

import time
from contextlib import nullcontext, suppress

from django.conf import settings
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from worker.embedded import embedded_runner
from worker.models import Job
from worker.presence import missing_worker
from worker.queueing import cancel
from workspace.errors import InputError

POLL_SECONDS = 0.2


def wait_for(job: Job) -> None:
    """Shows progress on standard error, and without Redis runs the job here. Ctrl-C cancels the job."""
    with nullcontext() if settings.REDIS_URL else embedded_runner(only=job):
        try:
            _show_progress(job)
        except KeyboardInterrupt:
            with suppress(InputError):
                cancel(job)
            raise
    if job.state != Job.State.DONE:
        raise InputError(job.error or f"Job {job.pk} was cancelled.")


def _show_progress(job: Job) -> None:
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[left]}"),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    task, said = bar.add_task(job.title, left=""), set()
    with bar:
        while job.is_active:
            left = f"{job.time_left} left" if job.time_left else ""
            bar.update(task, description=job.activity or job.title, completed=job.percent, left=left)
            # A log file gets a line for each activity and each tenth of the work, not a bar.
            news = [missing_worker(job) if settings.REDIS_URL else ""]
            if not console.is_terminal and job.activity:
                news.append(f"{job.activity} ({job.percent // 10 * 10}%)" if job.total else job.activity)
            for line in news:
                if line and line not in said:
                    console.print(line)
                    said.add(line)
            time.sleep(POLL_SECONDS)
            job.refresh_from_db()
