"""The real services that some tests need. Without one a test skips, and in CI a skip is a failure."""

import os
import random
import shutil
import socket
import time
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

WORKERS = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
WORKER_NAME = os.environ.get("PYTEST_XDIST_WORKER", "")  # such as gw1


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


def program(name):
    return require(shutil.which(name), f"{name}: put it on PATH")


def free_port():
    """It stays free: no other worker draws it, and the system hands out only higher ones."""
    ports = range(15_000 + int(WORKER_NAME[2:] or 0), 32_000, WORKERS)
    for port in random.SystemRandom().sample(ports, 50):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return result
