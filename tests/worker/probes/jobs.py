"""Jobs that exist to be watched, cancelled and killed."""

import os
import signal
import sqlite3
import time
from pathlib import Path

from django.db import OperationalError

from worker.registry import handles
from workspace.core.errors import InputError
from workspace.models import Team


@handles("probe")
def probe(attempt, does="succeed", folder=None):
    print("città", os.environ.get("EVALPLATFORM_DEVICE"))
    if does == "look":
        print(list(Path().iterdir()), os.environ["HF_HOME"])
    if does == "refuse":
        raise InputError("The corpus is too small.")
    if does == "crash":
        raise ZeroDivisionError("a bug")
    if does == "fill":
        try:
            sqlite3.connect("").executescript("PRAGMA max_page_count = 1; CREATE TABLE one (two)")
        except sqlite3.OperationalError as error:
            raise OperationalError from error  # as Django passes it on
    if does == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if does == "wait":  # without a word to the database, like a long matrix product
        Path(folder, f"{os.getpid()}.pid").touch()
        while not Path(folder, "go").exists():
            time.sleep(0.05)
    with attempt.publishing():
        Team.objects.create(slug=f"result-{attempt.job_id}-{attempt.number}")
    if does == "tidy":  # for longer than a heartbeat, as with a large checkpoint in a bucket
        time.sleep(2.5)
        print("tidied")
