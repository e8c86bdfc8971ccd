"""The grid of items, systems and conditions, and ready-made texts to fill it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from annotation.design.system_columns import require_one_system, require_only_systems
from workspace.core.errors import InputError
from workspace.core.phrasing import counted, listed
from workspace.fields import MAX_LABEL, MAX_TEXT, Label
from workspace.files.headers import key_of
from workspace.files.rows import Row, columns_of, read_rows
from workspace.files.text import TextFile

POOLED = "all"  # in tables, the condition that pools the others
MAX_CELLS = 1_000_000
EmptyTexts = Literal["drop", "show"]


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

    @cached_property
    def item_orders(self) -> dict[str, list[str]]:
        """Hold the shuffled items by seed, for as long as seats are planned on this grid."""
        return {}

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


def read_stimuli(
    file: TextFile, system_columns: Sequence[str] | None = None, empty_texts: EmptyTexts | None = None
) -> Texts:
    """Read ready-made texts. A file without conditions has the single condition "all"."""
    file.refuse_garbled()  # even a stray case, as subjects will see every text
    rows, reading = _row_per_text(file, system_columns or [])
    if not rows:
        raise InputError(f"{file.name} has a header and no rows.")
    has_conditions = any(row.cells.get("condition") for row in rows)
    texts = Texts()
    lines: dict[Cell, int] = {}
    for row in rows:
        place = f"{file.name}, line {row.line}"
        given = row.cells | {"condition": row.cells.get("condition", "") if has_conditions else POOLED}
        for column in Cell._fields:
            check_size(given[column], MAX_LABEL, f"{place}: the {column}")
        if given["text"]:
            check_size(given["text"], MAX_TEXT, f'{place}: the text of the system "{given["system"]}"')
        cell = Cell(*(" ".join(given[column].split()) for column in Cell._fields))
        if cell in texts:
            raise InputError(f"{place}: a duplicate cell. Line {lines[cell]} already gives {cell}.{reading}")
        texts[cell], lines[cell] = given["text"], row.line
    if empty_texts != "show":
        texts = _without_empty(file.name, texts, lines, may_drop=empty_texts == "drop")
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
    about = about_items(file.name, rows)
    texts.about = {item: about[item] for item in grid.items if item in about}
    return texts


def _without_empty(name: str, texts: Texts, lines: Mapping[Cell, int], *, may_drop: bool) -> Texts:
    """Drop each item that has an empty text, with all its texts, so that the systems share their items."""
    empty = [cell for cell, text in texts.items() if not text]
    items = {cell.item for cell in empty}
    if empty and not may_drop:
        raise InputError(
            f'{name}, line {lines[empty[0]]}: the text of the system "{empty[0].system}" is empty. '
            f"The file has {counted(len(empty), 'empty text')}, in {counted(len(items), 'item')}. "
            'To drop such items, put empty_texts = "drop" in the spec. To show the text as empty, put '
            'empty_texts = "show". In the admin, choose under "Empty texts".'
        )
    if kept := Texts({cell: text for cell, text in texts.items() if cell.item not in items}):
        return kept
    raise InputError(f"{name}: every item has an empty text, so dropping such items leaves none.")


def _row_per_text(file: TextFile, system_columns: Sequence[str]) -> tuple[list[Row], str]:
    """Return a row for each text, and how the columns were understood where the file leaves that open."""
    optional, named = ["condition", *ABOUT], list(map(key_of, system_columns))
    header = columns_of(file, ["item"], ["system", "text", *optional, *system_columns])
    spelt = {key_of(name): name for name in header} | {"text": "text"}
    keys = set(map(key_of, header))
    if "system" in keys and ("text" in keys or not named):
        rows = list(read_rows(file, ["item", "system", "text"], optional, nested=["predictions"]))
        # A study's own export has a row per text, also if its spec names columns.
        if not named or set(named) == {key_of(row.cells["system"]) for row in rows}:
            return rows, ""
    if missing := [name for name in system_columns if key_of(name) not in keys]:
        raise InputError(
            f'{file.name} has no column "{missing[0]}", which system_columns names. '
            f"It has: {listed(header, 50)}."
        )
    systems = [spelt[key] for key in named] or _possible_systems(file, header)
    optional = [column for column in optional if column not in named]
    rows = list(read_rows(file, ["item"], [*systems, *optional], nested=["predictions"]))
    if rows and not named:
        systems = _certain_systems(file, systems, rows)
    if len(rows) * len(systems) > MAX_CELLS:
        raise InputError(f"{file.name} has more than {MAX_CELLS:,} texts.")
    each = []
    for row in rows:
        shared = {column: row.cells[column] for column in ("item", *optional) if column in row.cells}
        each += [Row(row.line, shared | {"system": s, "text": row.cells.get(s, "")}) for s in systems]
    return each, f' Without a column "system", these columns are the systems: {listed(systems)}.'


def _possible_systems(file: TextFile, header: list[str]) -> list[str]:
    if systems := [name for name in header if name and not NO_SYSTEM.fullmatch(name)]:
        return ["text" if key_of(name) == "text" else name for name in systems]
    raise InputError(f'{file.name} needs the columns "system" and "text", or a column for each system.')


def _certain_systems(file: TextFile, possible: list[str], rows: Sequence[Row]) -> list[str]:
    """Return the columns that are systems, or ask for them where the table leaves a doubt."""
    columns = {name: [text for row in rows if (text := row.cells.get(name))] for name in possible}
    if "text" not in columns:
        require_only_systems(file.name, columns, len({row.cells["item"] for row in rows}))
        return possible
    # Rows that repeat an item have their system in some other column, and are refused as duplicates.
    if len({(row.cells["item"], row.cells.get("condition")) for row in rows}) == len(rows):
        require_one_system(file.name, columns, is_labelled="label" in rows[0].cells)
    return ["text"]


def check_size(text: str, most: int, what: str) -> None:
    if not text:
        raise InputError(f"{what} is empty.")
    if len(text) > most:
        raise InputError(f"{what} is longer than {most:,} characters.")
