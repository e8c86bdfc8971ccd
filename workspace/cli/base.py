"""The base of every management command."""

import codecs
import os
import sys
from argparse import ArgumentParser, _SubParsersAction
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from workspace.core.errors import InputError
from workspace.core.phrasing import listed
from workspace.figures.drawing import FIGURE_TYPES
from workspace.files.outputs import Protection, check_output, make_private, protecting, writing
from workspace.tables.formats import FORMATS
from workspace.tables.table import Table

OUTPUTS = {"output", "figure", "zip"}  # the options that name a file to write
HOME_FILES = ("secret-key", "admin-password", "public-url", "secrets.lock", "migrate.lock", "files")
SQLITE_ENDS = ("", "-wal", "-shm", "-journal")


class Command(BaseCommand):
    """Turns a user's mistake into one message and a non-zero exit, and keeps outputs off the inputs."""

    _in_shell = False
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            protection = Protection(self.inputs(options), _installation(), self.is_private(options))
            with protecting(protection):
                self._check_outputs(options, protection.private)  # now, and not after hours of work
                return super().execute(*args, **options)
        except InputError as error:
            raise CommandError(error) from error

    def inputs(self, options: Mapping[str, Any]) -> Sequence[Path]:
        """List what no output may replace: every path among the arguments that is not an output."""
        return [value for value in values_of(options, options.keys() - OUTPUTS) if isinstance(value, Path)]

    def is_private(self, options: Mapping[str, Any]) -> bool:
        """Return whether the output holds ids, codes or passwords, which other accounts must not read."""
        return False

    def _check_outputs(self, options: Mapping[str, Any], private: bool) -> None:
        outputs = [Path(value) for value in values_of(options, OUTPUTS)]
        for output in outputs:
            check_output(output)
        files = [os.path.realpath(one) for one in outputs if one.is_file() or not one.exists()]
        if len(set(files)) < len(files):
            raise InputError("Two outputs have the same file. Give each its own.")
        if private and self._in_shell and not outputs:
            make_private(1)  # the shell may have sent standard output to a file

    def run_from_argv(self, argv: list[str]) -> None:
        # Tables are UTF-8 whatever the locale, and Django's wrappers write to these same objects.
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
        self._in_shell = True
        super().run_from_argv(argv)

    def say(self, message: str) -> None:
        """Progress and remarks go to standard error, so that standard output holds results alone."""
        self.stderr.write(message, style_func=str)

    def busy(self, activity: str) -> AbstractContextManager[Any]:
        """Shows a terminal that work of unknown length goes on."""
        from rich.console import Console
        from rich.text import Text

        return Console(stderr=True).status(Text(activity))

    def deliver(self, content: bytes, output: Path | None, *, binary: bool = False) -> None:
        self._deliver_pieces([content], output, binary)

    def deliver_table(self, table: Table, file_format: str, output: Path | None) -> None:
        chosen = FORMATS[file_format]
        self._deliver_pieces(chosen.pieces(table), output, chosen.binary)

    def _deliver_pieces(self, pieces: Iterable[bytes], output: Path | None, binary: bool) -> None:
        if output:
            with writing(output) as file:
                file.writelines(pieces)
            self.say(f"Wrote {output}")
        elif not binary:
            text = ""
            for text in codecs.iterdecode(pieces, "utf-8-sig"):
                self.stdout.write(text, ending="")
            if not text.endswith("\n"):
                self.stdout.write()
        elif sys.stdout.isatty():
            raise InputError("This format is not text. Name a file with --output.")
        else:
            sys.stdout.buffer.writelines(pieces)

    def deliver_with_notes(self, table: Table, file_format: str, output: Path | None) -> None:
        self.deliver_table(table, file_format, output)
        for note in (
            table.notes if output or not FORMATS[file_format].has_notes else []
        ):  # which leave them unseen
            self.say(note)


def _installation() -> list[Path]:
    """List the files and folders that hold the installation's state, whether they exist yet or not."""
    paths = [settings.HOME / name for name in HOME_FILES]
    if isinstance(default_storage, FileSystemStorage):
        paths.append(Path(default_storage.location))
    if connection.vendor == "sqlite":
        paths += [Path(f"{connection.settings_dict['NAME']}{end}") for end in SQLITE_ENDS]
    return paths


def values_of(options: Mapping[str, Any], names: Iterable[str]) -> list[Any]:
    """List the values that were given for these options, each of which may take one or several."""
    given = filter(None, map(options.get, names))
    return [value for one in given for value in (one if isinstance(one, list) else [one])]


def table_format(named: str | None, output: Path | None, otherwise: str = "csv") -> str:
    return named or _format_of(output, {known.suffix: name for name, known in FORMATS.items()}, otherwise)


def figure_format(named: str | None, output: Path | None) -> str:
    return named or _format_of(output, {f".{name}": name for name in FIGURE_TYPES}, "svg")


def _format_of(output: Path | None, by_suffix: dict[str, str], otherwise: str) -> str:
    if output is None:
        return otherwise
    if output.suffix.lower() not in by_suffix:
        raise InputError(f"Give --format, or end the name of {output} in one of: {listed(by_suffix)}.")
    return by_suffix[output.suffix.lower()]


class CommandGroup(Command):
    """A command such as `study`, whose first word chooses a method."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        self._actions: _SubParsersAction = parser.add_subparsers(required=True, metavar="ACTION")
        self.add_actions()

    def add_actions(self) -> None:
        raise NotImplementedError

    def action(self, method: Callable[..., None]) -> ArgumentParser:
        """Offers the method under the first word of its name, with its docstring as help."""
        parser = self._actions.add_parser(
            method.__name__.split("_")[0], help=method.__doc__, description=method.__doc__
        )
        parser.set_defaults(method=method)
        return parser

    def handle(self, *args: Any, method: Callable[..., None], **options: Any) -> None:
        method(**options)
