"""The `demo` command builds a real study and serves it."""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from django.urls import reverse

from annotation.studies.build_jobs import start_build
from annotation.studies.lifecycle import open_study
from evalplatform.maintenance import accounts, demo
from evalplatform.server import supervisor
from worker.flags import add_device_argument
from worker.waiting import wait_for
from workspace.admin.pages_admin import admin_url
from workspace.cli import base


class Command(base.Command):
    help = "Build and open a real English study of 100 items, and serve it. A second run reuses it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        supervisor.add_address_arguments(parser)
        add_device_argument(parser)

    def is_private(self, options: Mapping[str, Any]) -> bool:
        return True  # it prints the password

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        reserved = supervisor.reserve_port(host, port)  # a busy port should not cost a build first
        self.say(f"Corpus: {demo.CREDIT}")
        study = demo.demo_study()
        if not study.is_built:
            wait_for(study.active_job or start_build(study))
        if study.is_draft:
            open_study(study)
        accounts.create_first_admin()
        password = accounts.first_password() if accounts.has_first_password() else "(the one that you set)"
        origin = supervisor.base_url(reserved)
        greeting = (
            f"Subjects: {origin}{reverse('take_part', args=[study.slug])}\n"
            f"Admin:    {origin}{admin_url(study)}\n"
            f"Username: {accounts.USERNAME}\n"
            f"Password: {password}"
        )
        self.say(
            "A browser is one subject: open a private window for the other task. Ctrl-C stops the server."
        )
        supervisor.serve(reserved, greeting)
