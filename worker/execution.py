"""This module calls a job's handler, inside the job's own process."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from django.db import connection

from worker.attempts import Attempt, ClaimLost
from worker.models import Job
from worker.registry import handler_for
from workspace.core.errors import InputError
from workspace.core.optional_deps import NEEDED, lacks_model_library
from workspace.core.outages import is_disk_full, is_outage, retry_on_outage

RESERVED_BYTES = 2 * 1024**2
MAKE_ROOM = "Make room in the storage, EVALPLATFORM_HOME and TMPDIR"
DISK_FULL = f"The disk is full. {MAKE_ROOM}, and try again."


def execute(attempt: Attempt) -> None:
    """Call the job's handler in this process, and record how it ended."""
    job = retry_on_outage(partial(Job.objects.get, pk=attempt.job_id))
    try:
        with _room_reserved():
            handler_for(job.kind)(attempt, **job.arguments)
    except ClaimLost:
        pass
    except Exception as error:
        if is_outage(error):
            retry_on_outage(partial(attempt.lose, "The database went away in the middle of a query."))
        else:
            retry_on_outage(partial(attempt.fail, _error_message(error)))
    else:
        retry_on_outage(attempt.finish)


def _error_message(error: Exception) -> str:
    """Return the error as the job's page shows it. A bug's traceback goes to the job's log."""
    if isinstance(error, InputError):
        return str(error)
    if is_disk_full(error):
        return DISK_FULL
    if lacks_model_library(error):
        return NEEDED
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"


@contextmanager
def _room_reserved() -> Iterator[None]:
    """Hold some disk space during the block, as SQLite needs room to record that the disk is full."""
    if connection.vendor != "sqlite":
        yield
        return
    with TemporaryFile(dir=Path(connection.settings_dict["NAME"]).parent) as reserve:
        reserve.write(os.urandom(RESERVED_BYTES))  # zeros would be compressed away
        yield
