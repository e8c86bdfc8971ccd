"""The base of every management command."""

import codecs
import sys
from argparse import ArgumentParser, _SubParsersAction
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from workspace.errors import InputError
from workspace.figures import FIGURE_TYPES
from workspace.phrasing import listed
from workspace.tables.table import Table
from workspace.tables.writing import FORMATS


class Command(BaseCommand):
    """Turns a user's mistake into one message and a non-zero exit."""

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
            return super().execute(*args, **options)
        except InputError as error:
            raise CommandError(error) from error

    def run_from_argv(self, argv: list[str]) -> None:
        # Tables are UTF-8 whatever the locale, and Django's wrappers write to these same objects.
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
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
            _write_whole(pieces, output)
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


def _write_whole(pieces: Iterable[bytes], path: Path) -> None:
    """Leaves no half of a file, which would pass for a table with fewer rows."""
    try:
        file = path.open("wb")
        try:
            with file:
                file.writelines(pieces)
        except BaseException:
            if path.is_file() and not path.is_symlink():  # and so not /dev/stdout, for one
                path.unlink()
            raise
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}.") from error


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
