import os
import signal
import uuid
from contextlib import closing

import psycopg2
import pytest
import redis
from filelock import FileLock
from hypothesis import settings

from tests import services
from tests.installation import Installation
from tests.texts import made_up_sentences

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and the commands that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_make_parametrize_id(val, argname):
    """An archive's bytes hold the time, and parallel workers must agree on the tests' names."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def django_db_modify_db_settings_parallel_suffix():
    """The settings name a database for each worker, and its subprocesses must find it under that name."""


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory):
    """Of all the workers."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if services.WORKER_NAME else own


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    from tests.tiny_model import train_tiny_model

    return train_tiny_model(tmp_path_factory.mktemp("tiny-model"))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from tests.tiny_model import make_tiny_encoder

    return make_tiny_encoder(tmp_path_factory.mktemp("tiny-encoder"))


@pytest.fixture(scope="session")
def udpipe_model(tmp_path_factory):
    from tests.treebank import train_udpipe

    return train_udpipe(tmp_path_factory.mktemp("parser") / "tiny.udpipe")


@pytest.fixture
def corpus_file(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(made_up_sentences(600)), encoding="utf-8")
    return path


@pytest.fixture
def installation(tmp_path):
    with Installation(tmp_path) as made:
        yield made


@pytest.fixture
def broker(installation, common_folder):
    """Makes the installation's commands share the tests' database and a Redis, a test at a time."""
    url = services.redis_url()
    installation.env = os.environ | {"REDIS_URL": url, "DJANGO_SETTINGS_MODULE": "tests.settings"}
    # The installation's processes end before the next test may have the Redis.
    with FileLock(common_folder / "redis.lock"), redis.Redis.from_url(url) as client, installation:
        client.flushdb()
        yield client


@pytest.fixture
def postgres_database():
    name = f"evalplatform_{uuid.uuid4().hex}"
    with closing(psycopg2.connect(services.postgres_url("postgres"))) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
        yield services.postgres_url(name)
        connection.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")
