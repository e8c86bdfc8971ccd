"""The rows of a file or a DataFrame of judgements, under our names for the columns."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.analysis.judgements import Judged
from annotation.design.cells import POOLED, check_size
from workspace.errors import InputError
from workspace.fields import MAX_LABEL
from workspace.phrasing import listed, suggestion
from workspace.tables.files import TextFile
from workspace.tables.reading import Row, read_rows

FURTHER = ("condition", "criterion", "trial", "position", "status", "task", "machine_answer", "simulated")
POSITION = re.compile(r"(\d{1,3})(?:[.,]0*)?", re.ASCII)


class Columns:
    """`given` maps our names to the data's. An empty name ignores the column."""

    def __init__(self, given: Mapping[str, str], required: Sequence[str], further: Sequence[str]) -> None:
        known = (*required, *further, *FURTHER)
        given = {ours.strip().casefold(): str(theirs).strip().casefold() for ours, theirs in given.items()}
        for ours, theirs in given.items():
            if ours not in known:
                raise InputError(f'There is no column "{ours}" to map. {suggestion(ours, known)}')
            if ours in required and not theirs:
                raise InputError(f'The column "{ours}" is required.')
        usual = {ours: ours for ours in known if ours in required or ours not in given.values()}
        self.names = {ours: theirs for ours, theirs in (usual | given).items() if theirs}
        if twice := [name for name in self.names.values() if list(self.names.values()).count(name) > 1]:
            both = " and ".join(ours for ours, theirs in self.names.items() if theirs == twice[0])
            raise InputError(f'The column "{twice[0]}" can\'t be both {both}. Map one of them to another.')
        self.required = [theirs for ours, theirs in self.names.items() if ours in required or ours in given]


@dataclass(frozen=True)
class Source:
    data: Any  # a TextFile or a DataFrame
    columns: Columns

    @property
    def name(self) -> str:
        return self.data.name if isinstance(self.data, TextFile) else "The DataFrame"

    def place(self, line: int) -> str:
        return f"{self.name}, {'line' if isinstance(self.data, TextFile) else 'row'} {line}"

    def rows(self) -> Iterator[Row]:
        names, required = self.columns.names, self.columns.required
        further = [name for name in names.values() if name not in required]
        rows = read_rows(self.data, required, further) if isinstance(self.data, TextFile) else self._framed()
        ours = {theirs: name for name, theirs in names.items()}
        return (Row(row.line, {ours[name]: text for name, text in row.cells.items()}) for row in rows)

    def _framed(self) -> Iterator[Row]:
        header = [str(name).strip().casefold() for name in self.data.columns]
        if missing := [name for name in self.columns.required if name not in header]:
            raise InputError(f'{self.name} has no column "{missing[0]}". It has: {listed(header, 20)}.')
        names = [name for name in self.columns.names.values() if name in header]
        if twice := [name for name in names if header.count(name) > 1]:
            raise InputError(f'{self.name} has the column "{twice[0]}" twice.')
        chosen = self.data.iloc[:, [header.index(name) for name in names]]
        values = chosen.astype(object).where(chosen.notna(), "").itertuples(index=False, name=None)
        for number, row in enumerate(values, 1):
            yield Row(number, dict(zip(names, map(_text, row), strict=True)))

    def judged(self, row: Row) -> Judged:
        cells = row.cells
        names = (cells["subject"], cells["item"], cells["system"], cells.get("condition") or POOLED)
        if not all(names) or max(map(len, names)) > MAX_LABEL:
            for column, name in zip(Judged._fields, names, strict=False):
                check_size(name, MAX_LABEL, f"{self.place(row.line)}: the {column}")
        position = POSITION.fullmatch(given := cells.get("position", ""))
        if given and not (position and int(position[1])):
            raise self.unknown(row, "position", ["1", "2", "3", "…"])
        return Judged(*names, cells["answer"], cells.get("trial", ""), int(position[1]) if position else 0)

    def unknown(self, row: Row, column: str, known: Collection[str]) -> InputError:
        return InputError(
            f'{self.place(row.line)}: the {column} "{row.cells[column][:50]}" is not one of {listed(known)}. '
            f"If that column means something else, map it to nothing: {column}="
        )


def _text(value: object) -> str:
    """pandas turns whole numbers into floats when their column has a gap."""
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return unicodedata.normalize("NFC", str(whole)).strip()
