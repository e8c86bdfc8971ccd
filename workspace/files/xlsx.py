"""This module reads an XLSX workbook's visible sheets, with each cell as the text that it shows."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from io import BytesIO
from typing import Any, Self
from zipfile import ZipFile

from workspace.core.errors import InputError, naming

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm"}
MAX_UNPACKED = 200 * 1024**2
MAX_CELLS = 10_000_000  # with the empty ones before a row's last, which cost no bytes in the file
FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
CONTROL = re.compile("_x(00[01][0-9A-F])_")  # as XML can't hold one
DIGITS = re.compile(r"[#,]*(0+)(?:\.(0+))?(%?)")  # the number formats 000, 0.00 and 0%


class Unreadable(str):
    """This marks a cell that holds an error or an uncalculated formula. Only reading it is a mistake."""

    why: str

    @classmethod
    def showing(cls, text: str, why: str) -> Self:
        cell = cls(text)
        cell.why = why
        return cell


@dataclass(frozen=True)
class Sheet:
    """A sheet holds the texts of a worksheet's cells."""

    title: str
    rows: list[list[str]]  # from row 1 and column A

    @property
    def text(self) -> str:
        """Return the sheet as tab-separated text, with one line for each row."""
        return "".join(re.sub("[\r\n]", " ", "\t".join(row)) + "\n" for row in self.rows)


def sheets_in(data: bytes, name: str) -> list[Sheet]:
    """Return the visible sheets of a workbook, or raise InputError if it is unreadable or too large."""
    if not data:
        return []
    if not data.startswith(b"PK"):
        raise InputError(
            f"{name} is not an XLSX workbook, or it has a password. Save it again as XLSX, or as CSV."
        )
    with naming(f"The workbook {name}"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of what it would lose in saving
        if sum(entry.file_size for entry in ZipFile(BytesIO(data)).infolist()) > MAX_UNPACKED:
            raise _too_large(name)
        return list(_sheets(data, name))


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} holds more than {MAX_UNPACKED // 1024**2} MB unpacked, or {MAX_CELLS:,} cells. "
        "Save its table as CSV."
    )


def _sheets(data: bytes, name: str) -> Iterator[Sheet]:
    from openpyxl import load_workbook

    book = load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)
    cells = letters = 0
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        sheet.reset_dimensions()  # some programs state too few rows
        rows = []
        for row in sheet.iter_rows():
            rows.append([_shown(cell) for cell in row])
            cells, letters = cells + max(len(row), 1), letters + sum(map(len, rows[-1]))
            if cells > MAX_CELLS or letters > MAX_UNPACKED:
                raise _too_large(name)
        with sheet._get_source() as source:  # a streamed sheet doesn't tell of merges or formulas
            markup = source.read()
        if FORMULA.search(markup):
            _mark_uncalculated(rows, data, sheet.title)
        for merged in MERGED.findall(markup):
            letters += _fill_down(rows, merged.decode())
            if letters > MAX_UNPACKED:
                raise _too_large(name)
        yield Sheet(sheet.title, rows)


def _mark_uncalculated(rows: list[list[str]], data: bytes, title: str) -> None:
    """Mark the cells whose formula was never calculated as Unreadable.

    Libraries store nothing, or 0, as a formula's value, and ask Excel to calculate it on opening.
    """
    from openpyxl import load_workbook

    if not re.search(rb'fullCalcOnLoad="(1|true)"', ZipFile(BytesIO(data)).read("xl/workbook.xml")):
        return
    sheet = load_workbook(BytesIO(data), read_only=True, keep_links=False)[title]
    sheet.reset_dimensions()
    why = "a formula that was never calculated. Save the file in a spreadsheet, or store the cell as text"
    for shown, written in zip(rows, sheet.iter_rows(), strict=True):
        for place, cell in enumerate(written):
            if cell.data_type == "f" and shown[place] in ("", "0"):
                shown[place] = Unreadable.showing("=", why)


def _fill_down(rows: list[list[str]], merged: str) -> int:
    """Copy a merged cell into each row that it spans, and return the number of characters added."""
    from openpyxl.utils import range_boundaries

    left, top, _, bottom = range_boundaries(merged)
    if top > len(rows) or left > len(rows[top - 1]):
        return 0
    below = [row for row in rows[top:bottom] if any(row)]
    for row in below:
        row += [""] * (left - len(row))
        row[left - 1] = rows[top - 1][left - 1]
    return len(below) * (left + len(rows[top - 1][left - 1]))


def _shown(cell: Any) -> str:
    """Return the text that a spreadsheet shows for the cell."""
    match cell.value:
        case None:
            return ""
        case error if cell.data_type == "e":
            return Unreadable.showing(error, f"the error {error}. Correct the cell")
        case str(text):
            return CONTROL.sub(lambda code: chr(int(code[1], 16)), text)
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number):
            return _number(number, cell.number_format)
        case datetime() as moment if moment.time() == time():
            return str(moment.date())
        case other:
            return str(other)


def _number(value: float, style: str) -> str:
    """Return a number as its format shows it.

    A format may add zeros, as in 007 and 1.10, but never rounds, since that would change a judgement.
    """
    found = DIGITS.fullmatch(style or "")
    zeros, decimals, percent = found.groups("") if found else ("", "", "")
    number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)  # a spreadsheet's precision
    whole, _, rest = f"{number.scaleb(2 if percent else 0):f}".partition(".")
    rest = rest.rstrip("0")
    return whole.zfill(len(zeros)) + (f".{rest.ljust(len(decimals), '0')}" if rest else "") + percent
