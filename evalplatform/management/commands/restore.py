"""The `restore` command fills an empty installation from a backup."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evalplatform.backups.restore import restore
from workspace.cli import base
from workspace.core.phrasing import counted


class Command(base.Command):
    help = "Fill an empty installation from a backup, on SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="what `evalplatform backup` wrote")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with self.busy("Restoring"):
            manifest, remarks = restore(file)
        self.say(
            f"Restored {counted(manifest.rows, 'row')} and {counted(len(manifest.files), 'file')}, "
            f"as of {manifest.made_at:%Y-%m-%d %H:%M:%S} UTC."
        )
        for remark in remarks:
            self.say(remark)
