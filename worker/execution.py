import errno
import traceback

from worker.attempts import Attempt, ClaimLost
from worker.models import Job
from worker.registry import handler_for
from workspace.errors import InputError


def execute(attempt: Attempt) -> None:
    """Calls the job's handler in this process, and records how it ended."""
    job = Job.objects.get(pk=attempt.job_id)
    try:
        handler_for(job.kind)(attempt, **job.arguments)
    except ClaimLost:
        pass
    except InputError as error:
        attempt.fail(str(error))
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            attempt.fail("The disk is full. Make room in EVALPLATFORM_HOME and in TMPDIR, and try again.")
        else:
            traceback.print_exc()
            attempt.fail(f"{type(error).__name__}: {error}")
    else:
        attempt.finish()
