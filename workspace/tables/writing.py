"""Every export format. A new one is a function and a line in FORMATS."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import xlsxwriter

from workspace.errors import InputError
from workspace.tables.formulas import guard
from workspace.tables.latex import write_latex
from workspace.tables.table import Table, Value, shown

XLSX_ROWS = 1_048_576


def _flat(table: Table) -> Iterator[list[Value]]:
    yield [*table.names, *table.facts]
    yield from ([*row, *table.facts.values()] for row in table.rows)


def write_csv(table: Table) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in _flat(table):
        writer.writerow(guard(value) if isinstance(value, str) else value for value in row)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def write_xlsx(table: Table) -> bytes:
    if len(table.rows) >= XLSX_ROWS:
        raise InputError(f"The table's {len(table.rows):,} rows don't fit a worksheet. Export it as CSV.")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        sheets: dict[str, Iterable[list[Value]]] = {
            "Table": _flat(table),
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
            sheet.autofit(600)
    return content.getvalue()


def write_markdown(table: Table) -> bytes:
    def line(values: Iterable[Value]) -> str:
        return "| " + " | ".join(map(_markdown, values)) + " |"

    table = table.for_print()
    rule = "|" + "|".join(" ---: " if numeric else " --- " for numeric in table.numeric) + "|"
    grid = "\n".join([line(table.names), rule, *map(line, table.rows)])
    return (
        "\n\n".join([f"**{_markdown(table.title)}**", grid, *map(_markdown, table.notes)]) + "\n"
    ).encode()


def _markdown(value: Value) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", shown(value)).replace("\n", "<br>")


def write_json(table: Table) -> bytes:
    names = table.names
    rows = [dict(zip(names, row, strict=True)) for row in table.rows]
    document = {"title": table.title, "notes": table.notes, **table.facts, "columns": names, "rows": rows}
    return (json.dumps(document, ensure_ascii=False, indent=1) + "\n").encode()


@dataclass(frozen=True)
class Format:
    label: str
    suffix: str
    content_type: str
    write: Callable[[Table], bytes]
    binary: bool = False


XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
FORMATS = {
    "csv": Format("CSV", ".csv", "text/csv; charset=utf-8", write_csv),
    "xlsx": Format("XLSX", ".xlsx", XLSX_TYPE, write_xlsx, binary=True),
    "latex": Format("LaTeX", ".tex", "application/x-tex", write_latex),
    "markdown": Format("Markdown", ".md", "text/markdown; charset=utf-8", write_markdown),
    "json": Format("JSON", ".json", "application/json", write_json),
}
