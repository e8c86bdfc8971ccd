"""This module defines and reads the flags that commands share, and those made from a spec's fields."""

from argparse import ArgumentParser, BooleanOptionalAction, _ActionsContainer
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from workspace.core.errors import InputError
from workspace.core.phrasing import listed
from workspace.core.type_hints import bare_type
from workspace.figures.drawing import FIGURE_TYPES
from workspace.tables.formats import FORMATS


def add_output(parser: ArgumentParser, usual: str, formats: Collection[str] = FORMATS) -> None:
    """Add --format and --output. `usual` names the format that is written without either."""
    parser.add_argument("--format", choices=formats, help=f"default: by the output's suffix, else {usual}")
    parser.add_argument("--output", type=Path, metavar="FILE")


def add_figure_output(parser: ArgumentParser) -> None:
    add_output(parser, "svg", FIGURE_TYPES)


def table_format(named: str | None, output: Path | None, otherwise: str = "csv") -> str:
    """Return the table format that --format names, or else the one that the output's suffix implies."""
    return named or _format_of(output, {known.suffix: name for name, known in FORMATS.items()}, otherwise)


def figure_format(named: str | None, output: Path | None) -> str:
    """Return the figure format that --format names, or else the one that the output's suffix implies."""
    return named or _format_of(output, {f".{name}": name for name in FIGURE_TYPES}, "svg")


def _format_of(output: Path | None, by_suffix: dict[str, str], otherwise: str) -> str:
    if output and output.suffix.lower() not in by_suffix:
        raise InputError(f"Give --format, or end the name of {output} in one of: {listed(by_suffix)}.")
    return by_suffix[output.suffix.lower()] if output else otherwise


def add_corpus_reading(parser: ArgumentParser) -> None:
    """Add the flags that say how to read a corpus file."""
    parser.add_argument("--text-column", default="text", help="a table's column of texts (default: text)")
    add_encoding(parser)


def add_team(parser: ArgumentParser) -> None:
    parser.add_argument("--team", metavar="SLUG", help="the team that will own it (default: default)")


def add_encoding(parser: _ActionsContainer) -> None:
    parser.add_argument("--encoding", help="such as cp1250; only if an error message asks for it")


def add_field(group: _ActionsContainer, name: str, field: Any, **options: Any) -> None:
    """Add the flag for a field of a spec, with the field's description as its help."""
    kind = bare_type(field.annotation)
    if kind is bool:
        options["action"] = BooleanOptionalAction
    elif get_origin(kind) is Literal:
        options["choices"] = get_args(kind)
    else:
        options = {"type": kind, "metavar": {int: "N", float: "X"}.get(kind, "NAME")} | options
    group.add_argument(flag(name), help=field.description.replace("%", "%%"), **options)


def flag(name: str) -> str:
    """Return the flag for a field's name, such as --batch-size for batch_size."""
    return f"--{name.replace('_', '-')}"


def given_in(options: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Return those of the named options that the user gave."""
    return {name: options[name] for name in names if options[name] is not None}


def values_of(options: Mapping[str, Any], names: Iterable[str]) -> list[Any]:
    """List the values that were given for these options, each of which may take one or several."""
    given = filter(None, map(options.get, names))
    return [value for entry in given for value in (entry if isinstance(entry, list) else [entry])]
