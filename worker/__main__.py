"""This is the subprocess that runs one attempt at a job: python -m worker JOB ATTEMPT [SCRATCH]."""

import atexit
import gc
import os
import shutil
import sys
from threading import Thread

import django


def exit_with_parent() -> None:
    """Wait until the parent dies, which closes standard input, and then end this process."""
    os.read(0, 1)
    for scratch in sys.argv[3:]:  # the parent can no longer remove it
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    os.nice(10)  # so that subjects go first where a job shares their server's cores
    atexit.register(gc.freeze)  # a last collection of torch's objects would delay the next job
    Thread(target=exit_with_parent, daemon=True).start()
    django.setup()

    from django.db.backends.signals import connection_created

    from worker.attempts import Attempt
    from worker.execution import execute
    from worker.stopping import TERMINATED_STATUS, Terminated
    from worker.sweeper import limit_transactions

    connection_created.connect(limit_transactions)
    try:
        execute(Attempt(int(sys.argv[1]), int(sys.argv[2])))
    except Terminated:
        sys.exit(TERMINATED_STATUS)
