"""This module decides whether double quotes in a tab-separated file wrap its cells or belong to its texts.

Excel, pandas and R quote cells as in CSV. People and most scripts only put tabs between the texts.
"""

import csv
import io
import re
from collections.abc import Iterator

from workspace.core.errors import InputError

OPENING_QUOTE = re.compile(r'(?:^|\t) *"', re.MULTILINE)
EXCEL_QUOTES = ",;"  # it quotes each cell that holds its locale's list separator, even between tabs


def quotes_are_text(text: str, name: str, header_line: int) -> bool:
    """Return whether the quotes belong to the texts. If both readings fit, ask for another format."""
    if not OPENING_QUOTE.search(text):
        return False
    lines = text.split("\n")[header_line - 1 :]
    if OPENING_QUOTE.search(lines[0]):
        return False
    try:
        records = dict(_lines_of_records(lines, header_line))
    except csv.Error:
        # Unless a line is the loose end of a text, which shows a quoted file that is broken.
        return "\t" not in lines[0] or all("\t" in line for line in lines if '"' in line)
    spanning = {number: record for number, record in records.items() if _spans(record)}
    rows = {number: record[0].split("\t") for number, record in records.items() if number not in spanning}
    widths = {len(cells) for cells in rows.values() if len(cells) > 1 or "\t" not in lines[0]}
    if not all(_could_be_rows(record, widths) for record in spanning.values()):
        return False
    del rows[header_line]
    quoted = {
        (number, column): cell.strip()
        for number, cells in rows.items()
        for column, cell in enumerate(cells)
        if OPENING_QUOTE.match(cell)
    }
    if any('""' in text for text in (*quoted.values(), *map("".join, spanning.values()))):
        return False
    bare = [cell for cells in rows.values() for cell in cells if not OPENING_QUOTE.match(cell)]
    if any('"' in cell for cell in bare):
        return True
    marks = [mark for mark in EXCEL_QUOTES if not any(mark in cell for cell in bare)]
    needless = [place for place, cell in quoted.items() if not any(mark in cell for mark in marks)]
    # Some scripts quote a whole column, needed or not.
    partly_quoted = {
        column
        for number, cells in rows.items()
        for column, cell in enumerate(cells)
        if cell.strip() and (number, column) not in quoted
    }
    if any(column in partly_quoted for _, column in needless):
        return True
    if doubtful := [*spanning, *(number for number, _ in needless)]:
        raise InputError(
            f"{name}, line {min(doubtful)}: the double quotes may belong to the texts, or may only wrap a "
            f"cell: {lines[min(doubtful) - header_line][:120]!r}. "
            "Save the table as CSV, XLSX or JSONL, which leave no doubt."
        )
    return False


def _lines_of_records(lines: list[str], first: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the lines of each record, with quotes read as in CSV."""
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter="\t", skipinitialspace=True, strict=True)
    start = 0
    for _ in reader:
        yield first + start, lines[start : reader.line_num]
        start = reader.line_num


def _spans(lines: list[str]) -> bool:
    """Return whether a record's quotes enclose a line break or a tab."""
    cells = lines[0].split("\t")
    return len(lines) > 1 or any(OPENING_QUOTE.match(cell) and cell.count('"') % 2 for cell in cells)


def _could_be_rows(lines: list[str], widths: set[int]) -> bool:
    """Return whether a record's lines are as wide as other rows."""
    return {line.count("\t") + 1 for line in lines if line.strip()} <= widths
