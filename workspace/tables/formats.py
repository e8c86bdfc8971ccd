"""Every export format. A new one is a function and a line in FORMATS."""

import codecs
import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TypeVar

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from workspace.core.errors import InputError
from workspace.tables.formulas import guard
from workspace.tables.latex import write_latex
from workspace.tables.table import Table, Value, shown

XLSX_ROWS = 1_048_576
FITTED_ROWS = 20_000  # fitting a worksheet's columns to their cells takes all of those in memory
PIECE = 500  # rows
Row = TypeVar("Row")


def _in_pieces(rows: Iterator[Row]) -> Iterator[list[Row]]:
    while piece := list(islice(rows, PIECE)):
        yield piece


def stream_csv(table: Table, delimiter: str = ",") -> Iterator[bytes]:
    yield codecs.BOM_UTF8  # without the mark, Excel garbles accents
    for rows in _in_pieces(table.flat()):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(
            [guard(value) if isinstance(value, str) else value for value in row] for row in rows
        )
        yield text.getvalue().encode()


def write_csv(table: Table) -> bytes:
    return b"".join(stream_csv(table))


def stream_tsv(table: Table) -> Iterator[bytes]:
    return stream_csv(table, "\t")


def write_tsv(table: Table) -> bytes:
    return b"".join(stream_tsv(table))


def stream_xlsx(table: Table) -> Iterator[bytes]:
    """A workbook is a zip file, so it is written to disk whole before its first byte is sent."""
    if len(table.rows) >= XLSX_ROWS:
        raise InputError(f"The table's {len(table.rows):,} rows don't fit a worksheet. Export it as CSV.")
    fitted = len(table.rows) <= FITTED_ROWS
    with TemporaryDirectory() as scratch, TemporaryFile() as file:
        book = xlsxwriter.Workbook(
            file, {"in_memory": fitted, "constant_memory": not fitted, "tmpdir": scratch}
        )
        try:
            _fill(book, table, fitted)
            book.close()
        except (OSError, FileCreateError) as error:
            raise InputError(f"Can't write the workbook in {scratch}: {error}. Export it as CSV.") from error
        file.seek(0)
        yield from iter(partial(file.read, 2**16), b"")


def _fill(book: xlsxwriter.Workbook, table: Table, fitted: bool) -> None:
    bold = book.add_format({"bold": True})
    sheets: dict[str, Iterable[list[Value]]] = {
        "Table": table.flat(),
        "Notes": [[line] for line in (table.title, *table.notes)],
    }
    for name, rows in sheets.items():
        sheet = book.add_worksheet(name)
        for down, row in enumerate(rows):
            for across, value in enumerate(row):
                # The general write() would turn some texts into formulas and links.
                write = sheet.write_string if isinstance(value, str) else sheet.write
                write(down, across, value, None if down else bold)
        sheet.freeze_panes(1, 0)
        if fitted:
            sheet.autofit(600)


def write_xlsx(table: Table) -> bytes:
    return b"".join(stream_xlsx(table))


def write_markdown(table: Table) -> bytes:
    def line(values: Iterable[Value]) -> str:
        return "| " + " | ".join(map(as_markdown, values)) + " |"

    table = table.for_print()
    rule = "|" + "|".join(" ---: " if numeric else " --- " for numeric in table.numeric) + "|"
    grid = "\n".join([line(table.names), rule, *map(line, table.rows)])
    return (
        "\n\n".join([f"**{as_markdown(table.title)}**", grid, *map(as_markdown, table.notes)]) + "\n"
    ).encode()


def as_markdown(value: Value) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", shown(value)).replace("\n", "<br>")


def stream_jsonl(table: Table) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    for records in _in_pieces(table.each_record(with_facts=True)):
        yield "".join(f"{encode(record)}\n" for record in records).encode()


def write_jsonl(table: Table) -> bytes:
    return b"".join(stream_jsonl(table))


def stream_json(table: Table) -> Iterator[bytes]:
    """The table's document, with a row to a line."""
    opening, _, closing = json_bytes(as_document(replace(table, rows=[]))).rpartition(b"[]")
    encode, comma = json.JSONEncoder(ensure_ascii=False).encode, ""
    yield opening + b"["
    for records in _in_pieces(table.each_record()):
        yield (comma + ",".join(f"\n  {encode(record)}" for record in records)).encode()
        comma = ","
    yield b"\n ]" + closing


def write_json(table: Table) -> bytes:
    return b"".join(stream_json(table))


def as_document(table: Table) -> dict[str, object]:
    names = next(table.flat(with_facts=False))
    return {
        "title": table.title,
        "notes": table.notes,
        **table.facts,
        "columns": names,
        "rows": table.records(),
    }


def json_bytes(document: object) -> bytes:
    return (json.dumps(document, ensure_ascii=False, indent=1) + "\n").encode()


@dataclass(frozen=True)
class Format:
    label: str
    suffix: str
    content_type: str
    write: Callable[[Table], bytes]
    binary: bool = False
    has_notes: bool = True
    stream: Callable[[Table], Iterator[bytes]] | None = None  # the same bytes, with few rows in memory

    def pieces(self, table: Table) -> Iterator[bytes]:
        """A table that the format refuses is refused here, before anything has been sent."""
        rest = self.stream(table) if self.stream else iter([self.write(table)])
        return chain([next(rest, b"")], rest)


XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
TSV_TYPE = "text/tab-separated-values; charset=utf-8"
FORMATS = {
    "csv": Format("CSV", ".csv", "text/csv; charset=utf-8", write_csv, has_notes=False, stream=stream_csv),
    "xlsx": Format("XLSX", ".xlsx", XLSX_TYPE, write_xlsx, binary=True, stream=stream_xlsx),
    "latex": Format("LaTeX", ".tex", "application/x-tex", write_latex),
    "markdown": Format("Markdown", ".md", "text/markdown; charset=utf-8", write_markdown),
    "json": Format("JSON", ".json", "application/json", write_json, stream=stream_json),
    "jsonl": Format(
        "JSONL", ".jsonl", "application/jsonl", write_jsonl, has_notes=False, stream=stream_jsonl
    ),
    "tsv": Format("TSV", ".tsv", TSV_TYPE, write_tsv, has_notes=False, stream=stream_tsv),
}
