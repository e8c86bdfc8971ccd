"""Encodings, tab-separated files and JSON arrays, as users bring them."""

import csv
import json
from io import BytesIO, StringIO

import pytest

from workspace.core.errors import InputError
from workspace.files.rows import read_rows
from workspace.files.text import read_text

CZECH = "Příští týden pojedeme k babičce na venkov.\nŘeka teče přes město až k moři.\n"
LEGACY = [
    ("cs", "cp1250", CZECH),
    ("pl", "iso8859-2", "Środa była piękna, więc poszliśmy się przejść.\nKsiążka leży gdzieś na półce.\n"),
    ("tr-TR", "cp1254", "Öğrenciler sınıfta sessizce çalışıyor.\nYarın sabah ağabeyim İzmir'e gidecek.\n"),
    ("ru", "cp1251", "Завтра мы поедем за город.\nРека течёт через весь город.\n"),
    ("ja", "cp932", "明日は友達と一緒に図書館へ行きます。\n川は町の中を流れています。\n"),
]


def text_of(data, **options):
    return read_text(BytesIO(data), "f.txt", **options).text


def table(content, name="f.tsv"):
    rows = read_rows(read_text(BytesIO(content.encode()), name), ["item", "A", "B"])
    return [list(row.cells.values()) for row in rows]


@pytest.mark.parametrize(("language", "encoding", "text"), LEGACY, ids=range(5))
def test_the_language_decides_a_code_page_and_without_it_one_is_asked_for(language, encoding, text):
    data = text.encode(encoding)
    assert text_of(data, language=language) == text_of(data, encoding=encoding) == text
    for other in (None, "en"):
        with pytest.raises(InputError, match=r"line 1: the encoding is uncertain.*Name the right") as asked:
            text_of(data, language=other)
        assert text.split("\n")[0] in str(asked.value)


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "utf-8", "utf-16"])
@pytest.mark.parametrize(
    "text", ["Über die Brücke fährt täglich ein großer Zug.", "Il a déjà été très fâché à l’école."]
)
def test_western_files_need_no_language(text, encoding):
    assert text_of(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("language", "encoding", "text"),
    [
        ("it", "cp1252", "1,A,È vero."),
        ("it", "cp1252", "1,A,La città è bella.\n1,B,Non so perché è così."),
        ("en", "mac_roman", "1,A,Prices rose 3–5% last year.\n1,B,It was 25°C at noon."),
        (
            "cs",
            "mac_latin2",
            "1,A,Včera večer pršelo a všichni zůstali doma.\n1,B,Příští týden pojedeme k moři.",
        ),
    ],
)
def test_a_line_or_two_decide_the_code_page(language, encoding, text):
    assert text_of(text.encode(encoding), language=language) == text


def test_a_few_accents_are_not_drowned_by_plain_lines():
    with pytest.raises(InputError, match="line 3001: the encoding is uncertain"):
        text_of(("The rain fell on the plain.\n" * 3000 + CZECH).encode("cp1250"))


@pytest.mark.parametrize(
    "rows",
    [
        [["1", '"Sit down," he said.', "He said so."], ["2", "a", "b"]],
        [["1", '"Look out.', "a"], ["2", 'It falls."', "b"], ["3", '"Yes."', "c"], ["4", "d", "e"]],
        [["1", '"Never closed', "a"], ["2", "b", "c"]],
        [["1", '"Yes, now."', "Well, yes."], ["2", "b", "c"]],
        [["1", '"Yes."', 'A 5" disk']],
    ],
)
def test_a_typed_tsv_has_a_row_to_a_line(rows):
    assert table("\n".join(map("\t".join, [["item", "A", "B"], *rows]))) == rows


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    "text", ['"Yes."', 'He said "no"', "two\nlines", "a\tb", "def f():\n\treturn", "a, b"]
)
def test_a_tsv_that_a_program_quoted_reads_back(text, quoting):
    rows, written = [["1", text, "x"], ["2", "y", text]], StringIO()
    csv.writer(written, delimiter="\t", quoting=quoting).writerows([["item", "A", "B"], *rows])
    assert table(written.getvalue()) == rows


def test_a_quoted_line_break_in_the_middle_column_is_no_new_row():
    assert table('item\tA\tB\n1\t"two\nlines"\tx\n2\ta\tb') == [["1", "two\nlines", "x"], ["2", "a", "b"]]


def test_excels_quotes_around_commas_are_no_text():
    assert table('item\tA\tB\n1\t"Well, yes."\tNo.\n2\ta\tb') == [["1", "Well, yes.", "No."], ["2", "a", "b"]]


@pytest.mark.parametrize("rows", ['1\t"Look out.\ta\n2\tIt falls."\tb', '1\t"Yes."\ta\n2\t"No."\tb'])
def test_a_tsv_that_fits_both_readings_gets_a_message(rows):
    with pytest.raises(InputError, match="line 2: the double quotes may belong to the texts"):
        table(f"item\tA\tB\n{rows}")


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_is_a_table_whose_rows_have_their_own_numbers(indent):
    content = json.dumps([{"item": n, "A": "a ] }, {", "B": None} for n in (1, 2)], indent=indent)
    assert table(content, "f.json") == [["1", "a ] }, {", ""], ["2", "a ] }, {", ""]]
    lines = [row.line for row in read_rows(read_text(BytesIO(content.encode()), "f.json"), ["item"])]
    assert lines == ([2, 7] if indent else [1, 2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"item": 1, "A": "a", "B": "b"},\n{"item": 2', "line 2, column 11: this is not valid JSON"),
        ('[{"item": 1, "A": "a", "B": "b"}', "this is not valid JSON"),
        ("[]\n[]", "line 1: the array ends here, and the file goes on"),
    ],
)
def test_a_broken_array_is_explained(content, message):
    with pytest.raises(InputError, match=message):
        table(content, "f.json")


def test_a_markdown_fence_is_no_row():
    assert table("```csv\nitem,A,B\n1,a,b\n```\n", "f.csv") == [["1", "a", "b"]]
