"""The grid of items, systems and conditions, and ready-made texts to fill it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from workspace.errors import InputError
from workspace.fields import MAX_LABEL, MAX_TEXT
from workspace.tables.files import TextFile
from workspace.tables.reading import read_rows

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


def grid_of(texts: dict[Cell, str]) -> Grid:
    """Each factor's levels, in order of first appearance."""
    return Grid(*(list(dict.fromkeys(levels)) for levels in zip(*texts, strict=True)))


def read_stimuli(file: TextFile) -> dict[Cell, str]:
    """A file without conditions has the single condition "all"."""
    file.refuse_garbled()  # even a stray case, as subjects will see every text
    rows = list(read_rows(file, ["item", "system", "text"], optional=["condition"]))
    if not rows:
        raise InputError(f"{file.name} has a header and no rows.")
    has_conditions = any(row.cells.get("condition") for row in rows)
    texts: dict[Cell, str] = {}
    lines: dict[Cell, int] = {}
    for row in rows:
        place = f"{file.name}, line {row.line}"
        given = row.cells | {"condition": row.cells.get("condition", "") if has_conditions else POOLED}
        for column, value in given.items():
            check_size(value, MAX_TEXT if column == "text" else MAX_LABEL, f"{place}: the {column}")
        cell = Cell(*(" ".join(given[column].split()) for column in Cell._fields))
        if cell in texts:
            raise InputError(f"{place}: a duplicate cell. Line {lines[cell]} already gives {cell}.")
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
    return texts


def check_size(text: str, most: int, what: str) -> None:
    if not text:
        raise InputError(f"{what} is empty.")
    if len(text) > most:
        raise InputError(f"{what} is longer than {most:,} characters.")
