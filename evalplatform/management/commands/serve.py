"""The `serve` command runs the web server."""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.urls import reverse

from evalplatform.maintenance import accounts
from evalplatform.server import supervisor
from worker.flags import add_device_argument
from workspace.cli import base
from workspace.core.errors import InputError

MOST_PROCESSES = 6  # each holds up to 12 connections to the database, and PostgreSQL allows 100 by default


class Command(base.Command):
    help = "Serve the admin and the subjects' pages. Without REDIS_URL, also run jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        supervisor.add_address_arguments(parser)
        parser.add_argument(
            "--processes",
            type=int,
            default=1,
            help="one for each core, if hundreds of subjects answer at once (default: 1)",
        )
        add_device_argument(parser)

    def is_private(self, options: Mapping[str, Any]) -> bool:
        return not User.objects.exists()  # it then prints the first password

    def handle(self, *args: Any, host: str, port: int, processes: int, **options: Any) -> None:
        if not 1 <= processes <= MOST_PROCESSES:
            raise InputError(f"--processes must be from 1 to {MOST_PROCESSES}.")
        reserved = supervisor.reserve_port(host, port)
        greeting = f"Admin:    {supervisor.base_url(reserved)}{reverse('admin:index')}"
        if accounts.create_first_admin():
            greeting += f"\nUsername: {accounts.USERNAME}\nPassword: {accounts.first_password()}"
        supervisor.serve(reserved, greeting, processes)
