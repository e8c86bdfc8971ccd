"""The one reader of tables: CSV with any usual delimiter, and JSONL. Every cell stays text."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from workspace.errors import InputError
from workspace.phrasing import listed
from workspace.tables.files import MAX_BYTES, TextFile, check_storable
from workspace.tables.formulas import unguard

JSONL_SUFFIXES = {".jsonl", ".ndjson", ".json"}
TABLE_SUFFIXES = {".csv", ".tsv"} | JSONL_SUFFIXES
# The first never occurs in a text. It serves one-column files, whose commas are prose.
DELIMITERS = "\x1f,;\t|"
HEADER_WITHIN = 20  # rows

csv.field_size_limit(MAX_BYTES)


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # the columns asked for that the file has, stripped


def read_rows(file: TextFile, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """Columns are matched in any case and order. Empty rows, and rows above the header, are skipped."""
    if not file.text.strip():
        raise InputError(f"{file.name} is empty.")
    if file.suffix in JSONL_SUFFIXES:
        return jsonl_rows(file.name, io.StringIO(file.text), required, optional)
    return _csv_rows(file, required, {_key(column): column for column in (*required, *optional)})


def _key(column: str) -> str:
    return column.strip().casefold()


def jsonl_rows(
    name: str, lines: Iterable[str], required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Row]:
    wanted = {_key(column): column for column in (*required, *optional)}
    for line, source in enumerate(lines, 1):
        if not source.strip():
            continue
        place = f"{name}, line {line}"
        try:
            record = json.loads(source, parse_int=str, parse_float=str, parse_constant=str)
        except (json.JSONDecodeError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{place}: each line must be one whole JSON object.")
        cells = {wanted[_key(key)]: value for key, value in record.items() if _key(key) in wanted}
        if missing := [column for column in required if column not in cells]:
            raise InputError(f'{place}: there is no key "{missing[0]}". The keys are: {listed(record)}.')
        yield Row(line, {key: _json_text(value, f'{place}, key "{key}"') for key, value in cells.items()})


def _json_text(value: object, place: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise InputError(f"{place}: the value must be a text or a number.")
    return unicodedata.normalize("NFC", check_storable(value, place).replace("\r\n", "\n")).strip()


def _csv_rows(file: TextFile, required: Sequence[str], wanted: dict[str, str]) -> Iterator[Row]:
    delimiter, header_line, header = _find_header(file, required)
    if twice := [column for key, column in wanted.items() if header.count(key) > 1]:
        raise InputError(f'{file.name}, line {header_line}: the column "{twice[0]}" is there twice.')
    places = {column: header.index(key) for key, column in wanted.items() if key in header}
    spaced = f"{delimiter} " in next(
        source for line, _, source in _records(file, delimiter) if line == header_line
    )
    ignored = [place + 1 for place in places.values() if place + 1 not in places.values()]
    for line, cells, source in _records(file, delimiter):
        if line <= header_line or not cells or [_key(cell) for cell in cells] == header:
            continue
        if len(cells) > len(header):
            raise InputError(
                f"{file.name}, line {line}: {len(cells)} cells under {len(header)} columns. "
                f"Put a text that holds {delimiter!r} in double quotes."
            )
        for place in [] if spaced else ignored:
            # "Well, then" under "text,score" has the right number of cells, and would lose its second half.
            if (
                place < len(cells)
                and cells[place - 1]
                and f"{cells[place - 1]}{delimiter} {cells[place]}" in source
            ):
                raise InputError(
                    f'{file.name}, line {line}: the column "{header[place - 1]}" seems to run on into '
                    f'"{header[place]}". Put a text that holds {delimiter!r} in double quotes.'
                )
        cells += [""] * (len(header) - len(cells))
        yield Row(line, {column: unguard(cells[place]) for column, place in places.items()})


def _find_header(file: TextFile, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """The right delimiter and header row are those that yield the required columns."""
    keys = {_key(column) for column in required}
    candidates = []
    for delimiter in DELIMITERS:
        with suppress(InputError):  # a wrong delimiter trips over quotes
            for line, cells, _ in islice(_records(file, delimiter), HEADER_WITHIN):
                candidates.append((delimiter, line, [_key(cell) for cell in cells]))
    if not candidates:
        next(_records(file, ","))  # raises, and names the line
    # Of two rows that fit, the one with more columns is the header and the other a title.
    best = max(candidates, key=lambda c: (len(keys & set(c[2])), len(c[2]) * (keys <= set(c[2])), -c[1]))
    if missing := [column for column in required if _key(column) not in best[2]]:
        raise InputError(
            f'{file.name} has no column "{missing[0]}". It needs a header row with: {listed(required)}. '
            f"Line {best[1]} reads: {listed(best[2])[:200]}"
        )
    return best


def _records(file: TextFile, delimiter: str) -> Iterator[tuple[int, list[str], str]]:
    """Each record's first line number, its cells without the empty last ones, and its source text."""
    lines = io.StringIO(file.text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line, start = 1, 0
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            while cells and not cells[-1]:
                cells.pop()
            yield line, cells, file.text[start : lines.tell()]
            line, start = reader.line_num + 1, lines.tell()
    except csv.Error as error:
        raise InputError(
            f"{file.name}, line {line}: a double quote is not closed, or stands inside a quoted text. "
            'Put such a text in double quotes, and write each quote in it twice ("").'
        ) from error
