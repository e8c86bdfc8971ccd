"""The `backup` command writes the whole installation to one file."""

from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.utils import timezone

from evalplatform.backups.save import back_up
from workspace.cli import base
from workspace.core.phrasing import counted, size


class Command(base.Command):
    help = "Write the database, the stored files and the secret to one file. Studies and jobs may go on."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file",
            nargs="?",
            type=Path,
            default=Path(),
            help="a new file, or a folder for a dated one (default: .)",
        )

    def inputs(self, options: Mapping[str, Any]) -> Sequence[Path]:
        return []  # its one path is where it writes

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if file.is_dir():
            file /= f"evalplatform-{timezone.now():%Y%m%d-%H%M%S}.zip"
        with self.busy("Backing up"):
            manifest = back_up(file)
        self.stdout.write(str(file))
        self.say(
            f"Saved {counted(manifest.rows, 'row')} and {counted(len(manifest.files), 'file')} in "
            f"{size(file.stat().st_size)}. Keep it private: it holds the secret and the subjects' ids."
        )
