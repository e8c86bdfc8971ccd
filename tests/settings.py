"""The product's settings on a scratch home and database, which the jobs' subprocesses inherit."""

import atexit
import os
import shutil
import tempfile

from tests.services import postgres_url

if "EVALPLATFORM_TESTING" not in os.environ:
    for name in ("DATABASE_URL", "REDIS_URL", "EVALPLATFORM_PUBLIC_URL", "EVALPLATFORM_DEVICE"):
        os.environ.pop(name, None)
    os.environ.update(EVALPLATFORM_TESTING="1", EVALPLATFORM_HOME=tempfile.mkdtemp())
    atexit.register(shutil.rmtree, os.environ["EVALPLATFORM_HOME"], ignore_errors=True)
    if os.environ.get("TEST_ON_POSTGRES"):
        os.environ["DATABASE_URL"] = postgres_url(f"evalplatform_test_{os.getpid()}")

from evalplatform.settings import *  # noqa: F403
from evalplatform.settings import DATABASES, INSTALLED_APPS

DATABASES["default"] |= {"TEST": {"NAME": DATABASES["default"]["NAME"]}, "CONN_MAX_AGE": 0}
INSTALLED_APPS += ["tests.worker.probes"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # else each test's client lists every static file
