"""Runs a job in a fresh subprocess, which can be killed, can start CUDA, and frees its memory on exit."""

import codecs
import logging
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from threading import Event

from django.db import DatabaseError, InterfaceError, connection

from worker.attempts import Attempt, claim
from worker.surroundings import portable_environment

HEARTBEAT_SECONDS = 1
logger = logging.getLogger(__name__)


def run(job_id: int, stopping: Event) -> None:
    """Returns when the job has ended or is someone else's. Once `stopping` is set, it is handed back."""
    attempt = None if stopping.is_set() else claim(job_id)
    if attempt is None:
        return
    attempt.log(f"Attempt {attempt.number}\n")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder) / "log"
        with (
            path.open("wb") as output,
            path.open("rb") as written,
            _start(attempt, output.fileno(), folder) as child,
        ):
            decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

            def copy_log() -> None:
                attempt.log(decoder.decode(written.read()))

            try:
                _watch(attempt, child, stopping, copy_log)
            finally:
                child.kill()
                child.wait()
            copy_log()
    if stopping.is_set():
        attempt.hand_back()
    else:
        hint = " The machine may be out of memory." if child.returncode == -9 else ""
        attempt.lose(f"The job's process ended with status {child.returncode}.{hint}")


def command_for(attempt: Attempt) -> list[str]:
    # -P keeps a user's own worker.py in the current folder from being imported.
    return [sys.executable, "-P", "-u", "-m", "worker", str(attempt.job_id), str(attempt.number)]


def _start(attempt: Attempt, output: int, scratch: str) -> subprocess.Popen[bytes]:
    """The child's temporary files go into `scratch`, so that none outlives a kill."""
    return subprocess.Popen(
        command_for(attempt),
        stdin=subprocess.PIPE,  # closes when this process dies, which ends the child
        stdout=output,
        stderr=subprocess.STDOUT,
        cwd=mkdtemp(dir=scratch),
        env=portable_environment()
        | {"PYTHONIOENCODING": "utf-8", "HF_HUB_DISABLE_PROGRESS_BARS": "1", "TMPDIR": scratch},
        start_new_session=True,  # Ctrl-C is for this process to act on
    )


def _watch(
    attempt: Attempt, child: subprocess.Popen[bytes], stopping: Event, copy_log: Callable[[], None]
) -> None:
    while child.poll() is None and not stopping.is_set():
        try:
            copy_log()
            if not attempt.beat():
                return
        except (DatabaseError, InterfaceError) as error:  # a restart of the database must not end the job
            logger.warning("No heartbeat for job %s: %s", attempt.job_id, error)
            connection.close()
        with suppress(subprocess.TimeoutExpired):
            child.wait(HEARTBEAT_SECONDS)
