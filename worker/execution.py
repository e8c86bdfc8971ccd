import errno
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

from django.conf import settings

from worker.attempts import Attempt, ClaimLost
from worker.models import Job
from worker.registry import handler_for
from workspace.errors import InputError

RESERVE = 2 * 1024**2  # bytes


def execute(attempt: Attempt) -> None:
    """Calls the job's handler in this process, and records how it ended."""
    job = Job.objects.get(pk=attempt.job_id)
    try:
        with _room_reserved():
            handler_for(job.kind)(attempt, **job.arguments)
    except ClaimLost:
        pass
    except InputError as error:
        attempt.fail(str(error))
    except Exception as error:
        if _is_disk_full(error):
            attempt.fail("The disk is full. Make room in EVALPLATFORM_HOME and in TMPDIR, and try again.")
        else:
            traceback.print_exc()
            attempt.fail(f"{type(error).__name__}: {error}")
    else:
        attempt.finish()


@contextmanager
def _room_reserved() -> Iterator[None]:
    """SQLite needs some disk to record that the disk is full."""
    with TemporaryFile(dir=settings.HOME) as reserve:
        reserve.write(os.urandom(RESERVE))  # zeros would be compressed away
        yield


def _is_disk_full(error: Exception) -> bool:
    sqlite_says = getattr(error.__cause__, "sqlite_errorname", "")
    return getattr(error, "errno", None) == errno.ENOSPC or sqlite_says == "SQLITE_FULL"
