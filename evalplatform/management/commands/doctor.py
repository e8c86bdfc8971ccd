"""The `doctor` command checks an installation and says how to fix it."""

from argparse import ArgumentParser
from typing import Any

from evalplatform.maintenance.doctor import Level, examine
from worker.flags import add_device_argument
from workspace.cli import base
from workspace.core.errors import InputError
from workspace.core.phrasing import joined


class Command(base.Command):
    help = "Check the database, Redis, workers, device, storage and disk, and say how to fix any problem."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_device_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        failed = []
        for part, finding in examine():
            self.stdout.write(f"{finding.level:<8} {part:<9} {finding.fact}")
            if finding.remedy:
                self.stdout.write(f"{'':<18} {finding.remedy}")
            self.stdout.flush()  # the next check may wait for a timeout
            if finding.level is Level.FAILED:
                failed.append(part)
        if failed:
            raise InputError(f"Failed: {joined(dict.fromkeys(failed))}.")
