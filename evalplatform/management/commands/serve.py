from argparse import ArgumentParser
from typing import Any

from django.urls import reverse

from evalplatform import accounts, server
from worker.options import add_device_argument
from workspace import commands


class Command(commands.Command):
    help = "Serve the admin and the subjects' pages. Without REDIS_URL, also run jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        server.add_address_arguments(parser)
        add_device_argument(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        listener = server.listen(host, port)
        self.stdout.write(f"Admin:    {server.base_url(listener)}{reverse('admin:index')}")
        if accounts.create_first_admin():
            self.stdout.write(f"Username: {accounts.USERNAME}\nPassword: {accounts.first_password()}")
        self.stdout.flush()
        server.serve(listener)
