"""An installation that trains one model, and is watched from outside through its database."""

import json
import sqlite3
from collections import namedtuple
from contextlib import closing, contextmanager

import psutil
import psycopg2

from tests.modeling.training.tiny import flags
from tests.services import eventually, free_port

STEPS, STALE_SECONDS, PATIENCE = 1600, 6, 100
Job = namedtuple("Job", "id state attempt losses log error")


class Lab:
    """With a Redis its workers are Celery's, and else each is a `serve`."""

    def __init__(self, installation, postgres=None, redis=None, disk=None):
        self.installation, self.postgres, self.redis, self.disk = installation, postgres, redis, disk
        installation.env |= {
            "OMP_NUM_THREADS": "1",  # sums depend on it
            "EVALPLATFORM_STALE_SECONDS": str(STALE_SECONDS),
            **({"DATABASE_URL": postgres.url} if postgres else {}),
            **({"REDIS_URL": redis.url} if redis else {}),
            **({"TMPDIR": str(disk.folder)} if disk else {}),
        }

    def train(self, corpus_file):
        """Returns the command, which without Redis also runs the jobs."""
        settings = flags(steps=STEPS, checkpoint_every=50, batch_size=2, block_size=24)
        command = self.installation.start("model", "train", "tiny", corpus_file, *settings)
        self.until(lambda: "tiny: " in self.said)  # so the tables are there
        return command

    def start_worker(self):
        return self.installation.start(*(["worker"] if self.redis else ["serve", "--port", free_port()]))

    @property
    def said(self):
        return self.installation.log.read_text()

    def until(self, condition):
        try:
            return eventually(condition, PATIENCE)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.said}") from error

    def _connect(self):
        if self.postgres:
            return closing(psycopg2.connect(self.postgres.url))
        return closing(sqlite3.connect(self.installation.home / "evalplatform.sqlite3", timeout=60))

    def rows(self, query):
        with self._connect() as connection:
            cursor = connection.cursor()
            cursor.execute(query)
            return cursor.fetchall()

    @property
    def jobs(self):
        query = f"SELECT {', '.join(Job._fields)} FROM worker_job WHERE kind = 'model.train' ORDER BY id"
        return [Job(*row) for row in self.rows(query)]

    @property
    def job(self):
        return self.jobs[-1]

    @property
    def step(self):
        """Of the checkpoint."""
        return self.rows("SELECT step FROM modeling_trainedmodel")[0][0]

    @property
    def checkpoint(self):
        """The contents of the files that the model's row names."""
        [[keys]] = self.rows("SELECT CAST(checkpoint AS text) FROM modeling_trainedmodel")
        return {key: (self.installation.home / "files" / key).read_bytes() for key in json.loads(keys)}

    def goes_on(self):
        """Waits for a new checkpoint, and returns the job."""
        before = self.step

        def has_moved():
            assert not any(job.state in ("failed", "done") for job in self.jobs[-1:]), self.job
            return self.step > before

        self.until(has_moved)
        return self.job

    @contextmanager
    def inside_a_transaction(self):
        """On PostgreSQL, the job waits in the middle of one. On SQLite, at the start of one."""
        with self._connect() as connection:
            if self.postgres:
                connection.cursor().execute("SELECT * FROM modeling_trainedmodel FOR UPDATE")
                self.until(lambda: self.rows("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"))
            else:
                connection.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def paused(self, worker):
        """Keeps training from ending early, with no lock held. The worker's heartbeat goes on."""
        process = job_process(worker)
        with self._connect() as connection:
            connection.cursor().execute("UPDATE modeling_trainedmodel SET step = step")
            process.suspend()
            self.until(lambda: process.status() == psutil.STATUS_STOPPED)
        yield
        process.resume()

    def result(self):
        """The weights, and what was measured on the way."""
        self.installation.run("model", "export", "tiny", "exported")
        query = "SELECT step, CAST(held_out AS text) FROM modeling_point WHERE step % 50 = 0 ORDER BY step"
        return (self.installation.folder / "exported" / "model.safetensors").read_bytes(), self.rows(query)


def job_process(worker):
    [child] = (child for child in psutil.Process(worker.pid).children() if "worker" in child.cmdline())
    return child
