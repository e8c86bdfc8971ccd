"""The real services that some tests need. Without one a test skips, and in CI a skip is a failure."""

import os
import shutil
import socket
import time
from urllib.parse import urlsplit

import pytest


def require(found, what):
    if not found:
        pytest.skip(f"needs {what}")
    return found


def postgres_url(database):
    server = require(os.environ.get("TEST_POSTGRES_URL"), "PostgreSQL: set TEST_POSTGRES_URL")
    return urlsplit(server)._replace(path=f"/{database}").geturl()


def redis_url():
    return require(os.environ.get("TEST_REDIS_URL"), "Redis: set TEST_REDIS_URL to one that may be flushed")


def chromium():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return require(
        next(filter(None, map(shutil.which, names)), None), "Chromium: put it on PATH or set CHROMIUM"
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return result
