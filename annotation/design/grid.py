"""This module defines the grid of items, systems and conditions, and the texts that fill it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

POOLED = "all"  # in tables, the condition that pools the others
MAX_CELLS = 1_000_000
EmptyTexts = Literal["drop", "show"]


class Cell(NamedTuple):
    """A cell is the place of one stimulus in the grid."""

    item: str
    system: str
    condition: str

    def __str__(self) -> str:
        return f'item "{self.item}", system "{self.system}", condition "{self.condition}"'


@dataclass(frozen=True)
class Grid:
    """A grid is every combination of a study's items, systems and conditions.

    Iterating over it yields its cells.
    """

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
    """These are the facts about an item as a whole. Each field is an optional column in a file of stimuli."""

    source: str = ""  # shown above the texts
    label: str = ""  # the true class
    predictions: dict[str, str] = field(default_factory=dict)  # each model's class; in a file, as JSON

    @property
    def cells(self) -> dict[str, str]:
        """Return the fields by column name, as they are written in a file of stimuli."""
        predictions = json.dumps(self.predictions, ensure_ascii=False) if self.predictions else ""
        return {"source": self.source, "label": self.label, "predictions": predictions}


ABOUT = ("source", "label", "predictions")


@dataclass(frozen=True)
class Texts:
    """These are ready-made stimuli, as they are read from a file, a bundle or an experiment."""

    by_cell: Mapping[Cell, str]
    about: Mapping[str, About] = field(default_factory=dict)  # by item, for the items that have any


def grid_of(texts: Mapping[Cell, str]) -> Grid:
    """Return the grid that the texts span, with each factor's levels in order of first appearance."""
    return Grid(*(list(dict.fromkeys(levels)) for levels in zip(*texts, strict=True)))
