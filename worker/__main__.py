"""The subprocess of one attempt: python -m worker JOB ATTEMPT."""

import os
import sys
from threading import Thread

import django


def exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    Thread(target=exit_with_parent, daemon=True).start()
    django.setup()

    from worker.attempts import Attempt
    from worker.execution import execute

    execute(Attempt(int(sys.argv[1]), int(sys.argv[2])))
