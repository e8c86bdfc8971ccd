"""The `worker` command runs jobs from Redis."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from evalplatform.config.logs import announce
from worker.flags import add_device_argument
from worker.models import Queue
from workspace.cli import base
from workspace.core.errors import InputError
from workspace.storage.folders import check_storage


class Command(base.Command):
    help = "Run a Celery worker, which takes jobs from the Redis at REDIS_URL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues", nargs="+", choices=Queue.values, default=Queue.values, help="default: both"
        )
        parser.add_argument("--concurrency", type=int, default=1, help="jobs at a time (default: 1)")
        add_device_argument(parser)

    def handle(self, *args: Any, queues: list[str], concurrency: int, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise InputError("A worker needs REDIS_URL. Without Redis, `evalplatform serve` runs the jobs.")
        if concurrency < 1:
            raise InputError("--concurrency must be at least 1.")
        check_storage()  # else this worker would fail every job that it takes
        from evalplatform.celery import app
        from worker.tasks import serving_queues

        announce(f"takes jobs from {' and '.join(queues)}")
        with serving_queues(queues):
            # Threads are enough: each only watches the subprocess that does the job.
            app.worker_main(
                [
                    *("worker", "--pool=threads", f"--concurrency={concurrency}", "--loglevel=INFO"),
                    *(f"--queues={','.join(queues)}", "--without-gossip", "--without-mingle"),
                ]
            )
