"""The grid of items, systems and conditions, and ready-made texts to fill it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from workspace.errors import InputError
from workspace.fields import MAX_LABEL, MAX_TEXT, Label
from workspace.phrasing import listed
from workspace.tables.files import TextFile
from workspace.tables.reading import Row, columns_of, read_rows

POOLED = "all"  # in tables, the condition that pools the others
MAX_CELLS = 1_000_000


class Cell(NamedTuple):
    item: str
    system: str
    condition: str

    def __str__(self) -> str:
        return f'item "{self.item}", system "{self.system}", condition "{self.condition}"'


@dataclass(frozen=True)
class Grid:
    items: Sequence[str]
    systems: Sequence[str]
    conditions: Sequence[str]

    def __len__(self) -> int:
        return len(self.items) * len(self.systems) * len(self.conditions)

    def __iter__(self) -> Iterator[Cell]:
        return map(Cell._make, product(self.items, self.systems, self.conditions))


@dataclass(frozen=True)
class About:
    """What belongs to an item as a whole. Each field is an optional column of the stimuli."""

    source: str = ""  # shown above the texts
    label: str = ""  # the true class
    predictions: dict[str, str] = field(default_factory=dict)  # each model's class; in a file, as JSON

    @property
    def cells(self) -> dict[str, str]:
        guesses = json.dumps(self.predictions, ensure_ascii=False) if self.predictions else ""
        return {"source": self.source, "label": self.label, "predictions": guesses}


ABOUT = ("source", "label", "predictions")
# Among a column per system, these are none. The last is pandas' index.
NO_SYSTEM = re.compile(
    rf"item|condition|{'|'.join(ABOUT)}|id|prompt|notes?|comments?|remarks?|#.*|unnamed: 0", re.I
)
NUMBER = re.compile(r"[-+]?[\d.,]+%?")


class Texts(dict[Cell, str]):
    about: Mapping[str, About] = {}  # by item, for those that have any


def about_items(name: str, rows: Sequence[Row]) -> dict[str, About]:
    """An item's source or label may stand on each of its rows, or on just one."""
    found: dict[str, dict[str, Any]] = {}
    for row in rows:
        place = f"{name}, line {row.line}"
        for column in filter(row.cells.get, ABOUT):
            value: Any = row.cells[column]
            check_size(value, MAX_LABEL if column == "label" else MAX_TEXT, f"{place}: the {column}")
            value = _predictions(value, place) if column == "predictions" else value
            item = " ".join(row.cells["item"].split())
            if found.setdefault(item, {}).setdefault(column, value) != value:
                raise InputError(f'{place}: an earlier row gives item "{item}" another {column}.')
    return {item: About(**own) for item, own in found.items()}


def _predictions(text: str, place: str) -> dict[str, str]:
    try:
        return TypeAdapter(dict[Label, Label]).validate_json(text)
    except ValidationError as error:
        raise InputError(f'{place}: the predictions must read like {{"model": "class"}}.') from error


def grid_of(texts: dict[Cell, str]) -> Grid:
    """Each factor's levels, in order of first appearance."""
    return Grid(*(list(dict.fromkeys(levels)) for levels in zip(*texts, strict=True)))


def read_stimuli(file: TextFile) -> Texts:
    """A file without conditions has the single condition "all"."""
    file.refuse_garbled()  # even a stray case, as subjects will see every text
    rows, reading = _row_per_text(file)
    if not rows:
        raise InputError(f"{file.name} has a header and no rows.")
    has_conditions = any(row.cells.get("condition") for row in rows)
    texts = Texts()
    lines: dict[Cell, int] = {}
    for row in rows:
        place = f"{file.name}, line {row.line}"
        given = row.cells | {"condition": row.cells.get("condition", "") if has_conditions else POOLED}
        for column in (*Cell._fields, "text"):
            check_size(given[column], MAX_TEXT if column == "text" else MAX_LABEL, f"{place}: the {column}")
        cell = Cell(*(" ".join(given[column].split()) for column in Cell._fields))
        if cell in texts:
            raise InputError(f"{place}: a duplicate cell. Line {lines[cell]} already gives {cell}.{reading}")
        texts[cell], lines[cell] = given["text"], row.line
    grid = grid_of(texts)
    if POOLED in grid.conditions and len(grid.conditions) > 1:
        line = next(line for cell, line in lines.items() if cell.condition == POOLED)
        raise InputError(
            f'{file.name}, line {line}: tables use "{POOLED}" for the pooled conditions. Rename it.'
        )
    if len(grid) > MAX_CELLS:
        raise InputError(
            f"{file.name} has {len(grid.items):,} items, {len(grid.systems):,} systems and "
            f"{len(grid.conditions):,} conditions. That is more than {MAX_CELLS:,} cells."
        )
    texts.about = about_items(file.name, rows)
    return texts


def _row_per_text(file: TextFile) -> tuple[list[Row], str]:
    """Also says how the columns were understood, where the file leaves that open."""
    optional = ["condition", *ABOUT]
    header = columns_of(file, ["item"], ["system", "text", *optional])
    keys = [name.casefold() for name in header]
    if "system" in keys:
        return list(read_rows(file, ["item", "system", "text"], optional, nested=["predictions"])), ""
    systems = ["text"] if "text" in keys else _systems_in(file, header)
    rows = list(read_rows(file, ["item"], [*systems, *optional], nested=["predictions"]))
    if len(rows) * len(systems) > MAX_CELLS:
        raise InputError(f"{file.name} has more than {MAX_CELLS:,} texts.")
    numeric = [name for name in systems if all(NUMBER.fullmatch(row.cells.get(name, "")) for row in rows)]
    if 0 < len(numeric) < len(systems):
        raise InputError(
            f'{file.name}: the column "{numeric[0]}" holds only numbers, so it seems to be no system. '
            'Start its name with # to skip it, or give a row per text, with "system" and "text".'
        )
    each = []
    for row in rows:
        shared = {column: row.cells[column] for column in ("item", *optional) if column in row.cells}
        for name in systems:
            text, whose = row.cells.get(name, ""), "" if name == "text" else f' of the system "{name}"'
            check_size(text, MAX_TEXT, f"{file.name}, line {row.line}: the text{whose}")
            each.append(Row(row.line, shared | {"system": name, "text": text}))
    return each, f' Without a column "system", these columns are the systems: {listed(systems)}.'


def _systems_in(file: TextFile, header: list[str]) -> list[str]:
    if systems := [name for name in header if name and not NO_SYSTEM.fullmatch(name)]:
        return systems
    raise InputError(f'{file.name} needs the columns "system" and "text", or a column for each system.')


def check_size(text: str, most: int, what: str) -> None:
    if not text:
        raise InputError(f"{what} is empty.")
    if len(text) > most:
        raise InputError(f"{what} is longer than {most:,} characters.")
