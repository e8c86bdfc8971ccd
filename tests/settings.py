"""The product's settings on a scratch home and database, which the jobs' subprocesses inherit."""

import atexit
import os
import shutil
import tempfile

from tests.services import WORKER_NAME, WORKERS, postgres_url

# A parallel worker inherits its parent's environment too, but needs a home and a database of its own.
if os.environ.get("EVALPLATFORM_TESTING") != WORKER_NAME:
    for name in (
        "DATABASE_URL",
        "REDIS_URL",
        "EVALPLATFORM_PUBLIC_URL",
        "EVALPLATFORM_DEVICE",
        "EVALPLATFORM_SECRET_KEY",
        "EVALPLATFORM_STORAGE",
    ):
        os.environ.pop(name, None)
    os.environ.update(EVALPLATFORM_TESTING=WORKER_NAME, EVALPLATFORM_HOME=tempfile.mkdtemp())
    atexit.register(shutil.rmtree, os.environ["EVALPLATFORM_HOME"], ignore_errors=True)
    if WORKERS > 1:  # threads that outnumber the cores spin while they wait for each other
        os.environ["OMP_NUM_THREADS"] = str(max(1, (os.cpu_count() or 1) // WORKERS))
    if os.environ.get("TEST_ON_POSTGRES"):
        os.environ["DATABASE_URL"] = postgres_url(f"evalplatform_test_{os.getpid()}")

from evalplatform.settings import *  # noqa: F403
from evalplatform.settings import DATABASES, INSTALLED_APPS

DATABASES["default"] |= {"TEST": {"NAME": DATABASES["default"]["NAME"]}, "CONN_MAX_AGE": 0}
INSTALLED_APPS += ["tests.worker.probes"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # else each test's client lists every static file
