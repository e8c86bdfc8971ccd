"""The runner runs each job in a fresh subprocess, and watches it.

Such a process can be killed, can start CUDA, and frees its memory when it exits.
"""

import codecs
import logging
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from threading import Event
from time import monotonic
from typing import IO

from django.db import DatabaseError, InterfaceError, connection

from worker.attempts import Attempt, claim
from worker.environment import portable_environment
from worker.execution import DISK_FULL
from worker.models import Job
from worker.stopping import TERMINATED_STATUS
from worker.timing import STALE_SECONDS, STOP_SECONDS
from workspace.core.errors import first_line
from workspace.core.outages import is_disk_full, retry_on_outage

HEARTBEAT_SECONDS = 1
# A signal that is sent to all processes may reach the job this long before it reaches the runner.
SAME_SIGNAL_SECONDS = min(10, STALE_SECONDS / 2)
logger = logging.getLogger(__name__)


def run(job_id: int, stopping: Event) -> None:
    """Claim and run a job, and return when it has ended or another worker has taken it.

    Once `stopping` is set, the job gets time to save a checkpoint, and goes back to its queue.
    """
    attempt = None if stopping.is_set() else retry_on_outage(partial(claim, job_id), stopping)
    if attempt is None:
        return
    jobs = Job.objects.filter(pk=job_id)
    retry_on_outage(partial(attempt.log, f"Attempt {attempt.number}\n"), stopping)
    title = retry_on_outage(jobs.values_list("title", flat=True).first, stopping)
    logger.info("Job %s starts, attempt %s: %s", job_id, attempt.number, title)
    record_outcome = _run_attempt(attempt, stopping)
    retry_on_outage(record_outcome, stopping)
    state = retry_on_outage(
        jobs.filter(attempt=attempt.number).values_list("state", flat=True).first, stopping
    )
    logger.info("Job %s is %s", job_id, state or "someone else's")


def _run_attempt(attempt: Attempt, stopping: Event) -> Callable[[], None]:
    """Run the attempt's process, and return a function that records why it ended.

    That function does nothing if the process has already marked the job as done or failed.
    """
    try:
        status = _run_process(attempt, stopping)
    except OSError as error:
        cause = DISK_FULL if is_disk_full(error) else f"The job's process can't start: {first_line(error)}"
        return partial(attempt.fail, cause)
    if status == TERMINATED_STATUS or stopping.wait(SAME_SIGNAL_SECONDS if status == -signal.SIGTERM else 0):
        return attempt.hand_back
    hint = " The machine may be out of memory." if status == -signal.SIGKILL else ""
    return partial(attempt.lose, f"The job's process ended with status {status}.{hint}")


def _run_process(attempt: Attempt, stopping: Event) -> int:
    """Run the attempt's process to its end, and return its exit status."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        log = Path(scratch) / "log"
        with log.open("wb") as output, log.open("rb") as written:
            copy_log = _log_copier(attempt, written)
            with _start(attempt, output.fileno(), scratch) as child:
                try:
                    _watch(attempt, child, stopping, copy_log)
                finally:
                    child.kill()
            retry_on_outage(copy_log, stopping)
    return child.returncode


def command_for(attempt: Attempt) -> list[str]:
    """Return the command line of the process that runs the attempt."""
    # -P keeps a user's own worker.py in the current folder from being imported.
    return [sys.executable, "-P", "-u", "-m", "worker", str(attempt.job_id), str(attempt.number)]


def _start(attempt: Attempt, output: int, scratch: str) -> subprocess.Popen[bytes]:
    """Start the attempt's process. Its temporary files go into `scratch`, so that none outlives a kill."""
    return subprocess.Popen(
        [*command_for(attempt), scratch],
        stdin=subprocess.PIPE,  # closes when this process dies, which ends the child
        stdout=output,
        stderr=subprocess.STDOUT,
        cwd=mkdtemp(dir=scratch),
        env=portable_environment()
        | {"PYTHONIOENCODING": "utf-8", "HF_HUB_DISABLE_PROGRESS_BARS": "1", "TMPDIR": scratch},
        # Ctrl-C is for this process to act on. In a new session, Linux would ignore the child's niceness.
        process_group=0,
    )


def _log_copier(attempt: Attempt, written: IO[bytes]) -> Callable[[], None]:
    """Return a function that appends the process's new output to the job's log.

    Output that the database fails to take is kept for the next call.
    """
    decoder, unsent = codecs.getincrementaldecoder("utf-8")(errors="replace"), []

    def copy_log() -> None:
        unsent.append(decoder.decode(written.read()))
        attempt.log("".join(unsent))
        unsent.clear()

    return copy_log


def _watch(
    attempt: Attempt, child: subprocess.Popen[bytes], stopping: Event, copy_log: Callable[[], None]
) -> None:
    """Send heartbeats and copy the log until the process ends, loses its claim, or is too slow to stop."""
    deadline, is_beating = inf, True
    while child.poll() is None and monotonic() < deadline:
        must_stop = stopping.is_set() and deadline == inf  # read first, as a command stops after its job
        try:
            if not attempt.beat():
                with suppress(subprocess.TimeoutExpired):  # a finished job still removes its checkpoints
                    child.wait(STOP_SECONDS if attempt.has_finished() else 0)
                return
            copy_log()
            is_beating = True
        except (DatabaseError, InterfaceError) as error:  # a restart of the database must not end the job
            if is_beating:
                logger.warning("No heartbeat for job %s: %s", attempt.job_id, first_line(error))
            is_beating = False
            connection.close()
        if must_stop:
            child.terminate()
            deadline = monotonic() + STOP_SECONDS
        with suppress(subprocess.TimeoutExpired):
            child.wait(HEARTBEAT_SECONDS)
