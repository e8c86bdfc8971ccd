import time
from datetime import datetime
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

from annotation.external.analyse import analyse
from modeling.classifiers.data.reading import read_corpus, read_ids, uploaded
from modeling.text.documents import Document
from modeling.text.reading import documents_in
from tests.workspace.spreadsheets import workbook
from workspace.core.errors import InputError
from workspace.files import xlsx
from workspace.files.rows import read_rows
from workspace.files.text import read_text
from workspace.tables.formats import FORMATS
from workspace.tables.table import Table, columns

HEADER = ["item", "text"]


def opened(content):
    return read_text(BytesIO(content), "f.xlsx")


def read(content):
    return [(row.line, *row.cells.values()) for row in read_rows(opened(content), HEADER)]


def repacked(content, change):
    copy = BytesIO()
    with ZipFile(BytesIO(content)) as old, ZipFile(copy, "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)))
    return copy.getvalue()


def test_rows_keep_their_numbers_under_a_title_and_across_line_breaks():
    rows = [["My texts"], [], [None, " Item", "TEXT"], [None, "007", "Però\r\nsì "], [], [None, 2, "None"]]
    assert read(workbook(rows)) == [(4, "007", "Però\nsì"), (6, "2", "None")]


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (3.0, "General", "3"),
        (100, "0.00", "100"),
        (0.1 + 0.2, "General", "0.3"),
        (-2.5, "General", "-2.5"),
        (1e-7, "General", "0.0000001"),
        (123456789012, "General", "123456789012"),
        (7, "000", "007"),
        (1.1, "0.00", "1.10"),
        (3.456, "0.0", "3.456"),
        (0.07, "0%", "7%"),
        (True, "General", "TRUE"),
        (datetime(2024, 5, 10), "d-mmm", "2024-05-10"),
        (datetime(2024, 5, 10, 8, 30), "yyyy-mm-dd hh:mm", "2024-05-10 08:30:00"),
    ],
)
def test_a_cell_becomes_the_text_that_it_shows(value, style, shown):
    def edit(book, sheet):
        sheet.write(1, 1, value, book.add_format({"num_format": style}))

    assert read(workbook([HEADER, ["a"]], edit)) == [(2, "a", shown)]


def test_a_formula_gives_its_stored_value():
    def edit(_, sheet):
        sheet.write_formula(1, 1, '="a"&"b"', value="ab")
        sheet.write_formula(2, 1, "=1-1", value=0)
        sheet.write_formula(1, 2, "=1/0", value="#DIV/0!")  # in a column that is not read

    saved = repacked(workbook([HEADER, [1], [2]], edit), lambda xml: xml.replace(b'fullCalcOnLoad="1"', b""))
    assert read(saved) == [(2, "1", "ab"), (3, "2", "0")]


def test_a_text_that_a_library_took_for_a_formula_is_not_read_as_nothing_or_zero():
    rows, book, other = [HEADER, [1, "= Early life ="]], openpyxl.Workbook(), BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(other)
    for content in (workbook(rows), other.getvalue()):
        with pytest.raises(InputError, match='line 2: the column "text" holds a formula that was never'):
            read(content)


def test_a_merged_cell_belongs_to_each_of_its_rows():
    content = workbook([HEADER, [None, "a"], [None, "b"]], lambda _, sheet: sheet.merge_range("A2:A3", "x"))
    assert read(content) == [(2, "x", "a"), (3, "x", "b")]


def test_rows_past_the_stated_size_are_read():
    content = repacked(workbook([HEADER, [1, "a"], [2, "b"]]), lambda xml: xml.replace(b"A1:B3", b"A1:A1"))
    assert read(content) == [(2, "1", "a"), (3, "2", "b")]


def test_the_table_is_on_the_one_visible_sheet_that_has_its_columns():
    sheets = {"Old": [HEADER, [1, "old"]], "New": [HEADER, [1, "new"]]}
    assert read(workbook([["Read me"]], lambda book, _: book.worksheets()[1].hide(), **sheets)) == [
        (2, "1", "new")
    ]
    with pytest.raises(InputError, match=r"several sheets: Old, New\. Put the rows on one"):
        read(workbook([["Read me"]], **sheets))


def test_an_exported_workbook_reads_back_unchanged():
    texts = ["=1+1", "'=a", "<b>è</b>", "007", "#N/A", "a\nb"]
    content = FORMATS["xlsx"].write(Table("Texts", columns(*HEADER), [["1", text] for text in texts]))
    assert [text for *_, text in read(content)] == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (workbook(), "f.xlsx is empty"),
        (b"", "f.xlsx is empty"),
        (b"item,text\n1,a", "f.xlsx is not an XLSX workbook, or it has a password"),
        (workbook([HEADER])[:-50], "The workbook f.xlsx can't be loaded"),
        (workbook([["item", "txt"]]), 'no column "text".*Line 1 of the sheet "First" reads: item, txt'),
        (workbook([HEADER, [1, "a\nb"], [2, "\x1b[0m"]]), r'sheet "First", line 3: .*U\+001B'),
        (workbook([HEADER, [1, "mÃ¶chte"]]), 'line 2: "Ã¶" looks like a garbled'),
        (
            workbook([HEADER, [1]], lambda _, sheet: sheet.write_formula(1, 1, "=-a", value="#NAME?")),
            r'line 2: the column "text" holds the error #NAME\?',
        ),
    ],
    ids=range(8),
)
def test_a_broken_workbook_gets_a_message_with_the_place(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_small_file_that_unpacks_to_too_much_is_refused_unread():
    content = BytesIO(workbook([HEADER]))
    with ZipFile(content, "a", ZIP_DEFLATED, compresslevel=1) as archive, archive.open("xl/x", "w") as part:
        for _ in range(201):
            part.write(bytes(1024**2))
    start = time.process_time()
    with pytest.raises(InputError, match="more than 200 MB unpacked"):
        read(content.getvalue())
    assert time.process_time() - start < 1


@pytest.mark.parametrize(
    "rows", [[[None] * 600 + ["far"]] * 2, [["one shared text " * 2000]] * 10], ids=["cells", "letters"]
)
def test_what_costs_no_bytes_in_the_file_counts_too(monkeypatch, rows):
    monkeypatch.setattr(xlsx, "MAX_CELLS", 1000)
    monkeypatch.setattr(xlsx, "MAX_UNPACKED", 100_000)
    with pytest.raises(InputError, match="Save its table as CSV"):
        read(workbook(rows))


def test_every_kind_of_table_may_be_a_workbook():
    content = workbook([["id", "text", "label"], [7, "Una  città.", "ITA"]])
    assert list(documents_in(BytesIO(content), "f.XLSX")) == [Document("Una città.")]
    [text] = read_corpus(uploaded(BytesIO(content), "f.xlsx")).texts
    assert (text.id, text.text, text.label) == ("7", "Una  città.", "ITA")
    assert read_ids(opened(content)) == read_ids(opened(workbook([[7]]))) == ["7"]
    ranks = [["subject", "item", "system", "answer"], [1, 1, "A", 1.0], [1, 1, "B", 2.0]]
    as_csv = read_text(BytesIO(b"subject,item,system,answer\n1,1,A,1\n1,1,B,2"), "f.csv")
    first, second = (analyse(file, "ranking").table("counts") for file in (opened(workbook(ranks)), as_csv))
    assert first.rows == second.rows
