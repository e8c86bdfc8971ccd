"""This module reads TOML, and writes a spec as TOML that is laid out as people write it."""

import tomllib
from collections.abc import Iterator
from typing import Any

import tomli_w
from pydantic import BaseModel

from annotation.design.factors import Design
from workspace.core.errors import InputError


def parse_toml(text: str, name: str) -> dict[str, Any]:
    """Parse the text of the TOML file called `name`, or raise InputError."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from error


def without_empty(data: Any, part: Any) -> Any:
    """Return `data`, which is the dump of `part`, without its unused tables and empty lists.

    A table or list is dropped only if leaving it out means the same.
    """
    if isinstance(part, list) and isinstance(data, list):
        return [without_empty(*both) for both in zip(data, part, strict=True)]
    if not (isinstance(part, BaseModel) and isinstance(data, dict)):
        return data
    kept = {}
    for key, dumped in data.items():
        value = getattr(part, key)
        default = type(part).model_fields[key].get_default(call_default_factory=True)
        is_unused = isinstance(value, BaseModel) and not isinstance(value, Design)
        if not (value == default and (is_unused or dumped in ({}, []))):
            kept[key] = without_empty(dumped, value)
    return kept


def as_toml(data: dict[str, Any]) -> str:
    """Write a spec's data as TOML, with a heading for every table.

    tomli-w alone would write a short [[systems]] inline, unlike every example in the docs.
    """
    return "\n".join(_tables(data, "", ""))


def _tables(table: dict[str, Any], path: str, heading: str) -> Iterator[str]:
    plain = {key: value for key, value in table.items() if not _is_nested(value)}
    yield heading + tomli_w.dumps(plain, multiline_strings=True)
    for key, value in table.items():
        inner = path + tomli_w.dumps({key: 0}).removesuffix(" = 0\n")  # quoted, if it needs to be
        if isinstance(value, dict):
            yield from _tables(value, f"{inner}.", f"[{inner}]\n")
        elif key not in plain:
            for entry in value:
                yield from _tables(entry, f"{inner}.", f"[[{inner}]]\n")


def _is_nested(value: object) -> bool:
    is_tables = isinstance(value, list) and bool(value) and all(isinstance(entry, dict) for entry in value)
    return is_tables or isinstance(value, dict)
