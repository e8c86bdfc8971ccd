"""Waiting for jobs on the command line."""

import time
from collections.abc import Sequence
from contextlib import nullcontext

from django.conf import settings
from django.db.models import QuerySet
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from worker.embedded import embedded_runner
from worker.models import Job
from worker.queueing import cancel_all
from worker.stopping import Terminated, raising_on_termination
from worker.summary import Summary
from workspace.core.errors import InputError
from workspace.core.outages import patiently

POLL_SECONDS = 0.2


def wait_for(job: Job) -> None:
    wait_for_all([job])
    patiently(job.refresh_from_db)


def wait_for_all(jobs: Sequence[Job]) -> None:
    """Shows progress on standard error, and without Redis runs the jobs here.

    Ctrl-C cancels them, and so does the first that fails. SIGTERM leaves them to be gone on with.
    """
    rows = Job.objects.filter(pk__in=[job.pk for job in jobs]).defer("log").order_by("pk")
    with raising_on_termination(), nullcontext() if settings.REDIS_URL else embedded_runner(only=rows):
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
    """Returns the job that failed or was cancelled, if one was."""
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
    task, said = bar.add_task("", left=""), set()
    with bar:
        while (now := patiently(lambda: Summary(list(rows.all())))).active and not now.stopped:
            job, alone = now.active[0], len(now.jobs) == 1
            doing = (
                (job.activity or job.title) if alone else f"{job.title} ({now.done} of {len(now.jobs)} done)"
            )
            bar.update(
                task,
                description=doing,
                completed=now.percent,
                left=f"{now.time_left} left" if now.time_left else "",
            )
            # A log file gets a line for each activity and each tenth of the work, not a bar.
            news = [patiently(lambda: now.missing_worker) if settings.REDIS_URL else ""]
            if not console.is_terminal and job.activity:
                news.append(f"{doing} ({job.percent // 10 * 10}%)" if alone and job.total else doing)
            for line in news:
                if line and line not in said:
                    console.print(line)
                    said.add(line)
            time.sleep(POLL_SECONDS)
    return now.stopped[0] if now.stopped else None
