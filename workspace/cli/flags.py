"""Flags made from a spec's own fields, and others that several commands have."""

from argparse import BooleanOptionalAction
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from workspace.fields import kind_of
from workspace.figures.drawing import FIGURE_TYPES
from workspace.tables.formats import FORMATS


def add_output(parser: Any, usual: str) -> None:
    parser.add_argument("--format", choices=FORMATS, help=f"default: by the output's suffix, else {usual}")
    parser.add_argument("--output", type=Path, metavar="FILE")


def add_figure_output(parser: Any) -> None:
    parser.add_argument("--format", choices=FIGURE_TYPES, help="default: by the output's suffix, else svg")
    parser.add_argument("--output", type=Path, metavar="FILE")


def add_corpus_reading(parser: Any) -> None:
    parser.add_argument("--text-column", default="text", help="in a table (default: text)")
    add_encoding(parser)


def add_team(parser: Any) -> None:
    parser.add_argument("--team", metavar="SLUG", help="the team that gets it (default: default)")


def add_encoding(parser: Any) -> None:
    parser.add_argument("--encoding", help="such as cp1250; only if a message asks for it")


def add_field(group: Any, name: str, field: Any, **options: Any) -> None:
    kind = kind_of(field)
    if kind is bool:
        options["action"] = BooleanOptionalAction
    elif get_origin(kind) is Literal:
        options["choices"] = get_args(kind)
    else:
        options = {"type": kind, "metavar": {int: "N", float: "X"}.get(kind, "NAME")} | options
    group.add_argument(flag(name), help=field.description.replace("%", "%%"), **options)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def given_in(options: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if options[name] is not None}
