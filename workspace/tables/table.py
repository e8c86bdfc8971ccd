from dataclasses import dataclass, field, replace
from itertools import compress, groupby
from typing import Self

Value = str | int | float | None


@dataclass(frozen=True)
class Column:
    label: str
    group: str = ""  # a heading shared with neighbouring columns
    repeats_notes: bool = False

    @property
    def name(self) -> str:
        return f"{self.group} {self.label}".strip()


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[Column]
    rows: list[list[Value]]
    notes: list[str] = field(default_factory=list)
    # What the notes say and no reader may miss. CSV has no place for notes, so it repeats these on every row.
    facts: dict[str, Value] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def for_print(self) -> Self:
        """Without the columns that the notes beside it make needless."""
        kept = [not column.repeats_notes for column in self.columns]
        rows = [list(compress(row, kept)) for row in self.rows]
        return replace(self, columns=list(compress(self.columns, kept)), rows=rows)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The upper header row as (heading, columns spanned); empty when there is none."""
        spans = [(group, len(list(run))) for group, run in groupby(c.group for c in self.columns)]
        return spans if any(group for group, _ in spans) else []

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(row[i], str) for row in self.rows) for i in range(len(self.columns))]


def columns(*labels: str) -> list[Column]:
    return [Column(label) for label in labels]


def shown(value: Value) -> str:
    return "" if value is None else str(value)
