"""Every export format. A new one is a function and a line in FORMATS."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import xlsxwriter

from workspace.errors import InputError
from workspace.tables.formulas import guard
from workspace.tables.latex import write_latex
from workspace.tables.table import Table, Value, shown

XLSX_ROWS = 1_048_576


def write_csv(table: Table) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in table.flat():
        writer.writerow(guard(value) if isinstance(value, str) else value for value in row)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def write_xlsx(table: Table) -> bytes:
    if len(table.rows) >= XLSX_ROWS:
        raise InputError(f"The table's {len(table.rows):,} rows don't fit a worksheet. Export it as CSV.")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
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
            sheet.autofit(600)
    return content.getvalue()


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


def write_json(table: Table) -> bytes:
    return json_bytes(as_document(table))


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


XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
FORMATS = {
    "csv": Format("CSV", ".csv", "text/csv; charset=utf-8", write_csv),
    "xlsx": Format("XLSX", ".xlsx", XLSX_TYPE, write_xlsx, binary=True),
    "latex": Format("LaTeX", ".tex", "application/x-tex", write_latex),
    "markdown": Format("Markdown", ".md", "text/markdown; charset=utf-8", write_markdown),
    "json": Format("JSON", ".json", "application/json", write_json),
}
