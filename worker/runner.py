"""Runs a job in a fresh subprocess, which can be killed, can start CUDA, and frees its memory on exit."""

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
from worker.stopping import STATUS
from worker.timing import STALE_SECONDS, STOP_SECONDS
from workspace.core.errors import gist
from workspace.core.outages import is_disk_full, patiently

HEARTBEAT_SECONDS = 1
# By so much, a signal to all processes may stop the job before its runner.
SAME_SIGNAL_SECONDS = min(10, STALE_SECONDS / 2)
logger = logging.getLogger(__name__)


def run(job_id: int, stopping: Event) -> None:
    """Returns when the job has ended or is someone else's.

    Once `stopping` is set, the job may save a checkpoint, and is handed back.
    """
    attempt = None if stopping.is_set() else patiently(partial(claim, job_id), stopping)
    if attempt is None:
        return
    jobs = Job.objects.filter(pk=job_id)
    patiently(partial(attempt.log, f"Attempt {attempt.number}\n"), stopping)
    title = patiently(jobs.values_list("title", flat=True).first, stopping)
    logger.info("Job %s starts, attempt %s: %s", job_id, attempt.number, title)
    patiently(_ending(attempt, stopping), stopping)
    state = patiently(jobs.filter(attempt=attempt.number).values_list("state", flat=True).first, stopping)
    logger.info("Job %s is %s", job_id, state or "someone else's")


def _ending(attempt: Attempt, stopping: Event) -> Callable[[], None]:
    """Runs the process, and gives what is to be recorded. That does nothing to a job that has ended."""
    try:
        status = _run_process(attempt, stopping)
    except OSError as error:
        cause = DISK_FULL if is_disk_full(error) else f"The job's process can't start: {gist(error)}"
        return partial(attempt.fail, cause)
    if status == STATUS or stopping.wait(SAME_SIGNAL_SECONDS if status == -signal.SIGTERM else 0):
        return attempt.hand_back
    hint = " The machine may be out of memory." if status == -signal.SIGKILL else ""
    return partial(attempt.lose, f"The job's process ended with status {status}.{hint}")


def _run_process(attempt: Attempt, stopping: Event) -> int:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder) / "log"
        with (
            path.open("wb") as output,
            path.open("rb") as written,
            _start(attempt, output.fileno(), folder) as child,
        ):
            copy_log = _log_copier(attempt, written)
            try:
                _watch(attempt, child, stopping, copy_log)
            finally:
                child.kill()
                child.wait()
            patiently(copy_log, stopping)
    return child.returncode


def command_for(attempt: Attempt) -> list[str]:
    # -P keeps a user's own worker.py in the current folder from being imported.
    return [sys.executable, "-P", "-u", "-m", "worker", str(attempt.job_id), str(attempt.number)]


def _start(attempt: Attempt, output: int, scratch: str) -> subprocess.Popen[bytes]:
    """The child's temporary files go into `scratch`, so that none outlives a kill."""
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
    """What the database doesn't take is kept for the next call."""
    decoder, unsent = codecs.getincrementaldecoder("utf-8")(errors="replace"), []

    def copy_log() -> None:
        unsent.append(decoder.decode(written.read()))
        attempt.log("".join(unsent))
        unsent.clear()

    return copy_log


def _watch(
    attempt: Attempt, child: subprocess.Popen[bytes], stopping: Event, copy_log: Callable[[], None]
) -> None:
    deadline, is_beating = inf, True
    while child.poll() is None and monotonic() < deadline:
        must_stop = stopping.is_set() and deadline == inf  # read first: a command stops once its job is done
        try:
            if not attempt.beat():
                with suppress(subprocess.TimeoutExpired):  # a finished job still removes its checkpoints
                    child.wait(STOP_SECONDS if attempt.has_finished() else 0)
                return
            copy_log()
            is_beating = True
        except (DatabaseError, InterfaceError) as error:  # a restart of the database must not end the job
            if is_beating:
                logger.warning("No heartbeat for job %s: %s", attempt.job_id, gist(error))
            is_beating = False
            connection.close()
        if must_stop:
            child.terminate()
            deadline = monotonic() + STOP_SECONDS
        with suppress(subprocess.TimeoutExpired):
            child.wait(HEARTBEAT_SECONDS)
