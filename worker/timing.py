"""These are the time limits of jobs that environment variables may set."""

import os

from workspace.core.errors import InputError


def _seconds(name: str, default: int) -> int:
    given = os.environ.get(name) or str(default)
    if not given.isdecimal() or not 1 <= int(given) <= 10**6:
        raise InputError(f"{name} must be a whole number of seconds, from 1 to 1000000.")
    return int(given)


STALE_SECONDS = _seconds("EVALPLATFORM_STALE_SECONDS", 60)  # without a heartbeat, until a job is taken back
STOP_SECONDS = _seconds("EVALPLATFORM_STOP_SECONDS", 60)  # for a stopped job to save a checkpoint
CHECKPOINT_SECONDS = _seconds("EVALPLATFORM_CHECKPOINT_SECONDS", 1800)  # for work that sets no steps
