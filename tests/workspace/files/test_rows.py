import gzip
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workspace.core.errors import InputError
from workspace.files import text as files
from workspace.files.rows import read_rows
from workspace.files.text import read_text
from workspace.tables.formats import write_csv
from workspace.tables.table import Table, columns

CLEAN = 'item,text\n007,"Però, la città è più bella"\nNone,Ich möchte Käse\n'
CELLS = [{"item": "007", "text": "Però, la città è più bella"}, {"item": "None", "text": "Ich möchte Käse"}]


def read(content, name="f.csv", required=("item", "text"), encoding=None):
    data = content.encode() if isinstance(content, str) else content
    return [row.cells for row in read_rows(read_text(BytesIO(data), name, encoding), required)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("ò", "o\u0300"),
        "My outputs\n\n" + CLEAN + ",\n\n",
        CLEAN.replace("item,text", " ITEM , Text ,,"),
        CLEAN.replace("\nNone", "\nitem,text\nNone"),
        "text;notes;item\nPerò, la città è più bella;;007\nIch möchte Käse;x;None",
        'item, text, notes\n007, "Però, la città è più bella", a\nNone, Ich möchte Käse, b',
        'item,text,notes\n007,"Però, la città è più bella",la città\nNone,Ich möchte Käse,b',
        "item\ttext\n007\tPerò, la città è più bella\nNone\tIch möchte Käse\n",
    ],
)
def test_a_csv_as_people_save_it_reads_like_a_clean_one(content):
    assert read(content) == CELLS


def test_gzip_and_jsonl_read_like_csv():
    lines = (
        '{"Item": "007", "text": "Però, la città è più bella"}\n\n{"item": "None", "text": "Ich möchte Käse"}'
    )
    assert read(gzip.compress(lines.encode()), "f.JSONL.gz") == CELLS


def test_json_numbers_keep_their_spelling():
    assert read('{"item": 1.10, "text": null}', "f.jsonl") == [{"item": "1.10", "text": ""}]


def test_the_commas_of_a_single_column_are_prose():
    assert read('text\nOne, two; three\n"Four, five"\n', required=["text"]) == [
        {"text": "One, two; three"},
        {"text": "Four, five"},
    ]


def test_a_named_encoding_is_used_and_vouches_for_the_text():
    assert read("item,text\n1,Привет".encode("cp1251"), encoding="cp1251") == [
        {"item": "1", "text": "Привет"}
    ]
    assert read("item,text\n1,mÃ¶chte", encoding="utf-8") == [{"item": "1", "text": "mÃ¶chte"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.csv", "", "f.csv is empty"),
        ("f.csv", "item,txt\n1,a", 'no column "text".*Line 1 reads: item, txt'),
        ("f.csv", "item,text,text\n1,a,b", 'line 1: the column "text" is there twice'),
        ("f.csv", "item,text\n1,a\n2,b, c", "line 3: 3 cells under 2 columns"),
        ("f.csv", 'item,text\n1,"a\n2,b\n', "line 2: a double quote is not closed"),
        ("f.csv", "item,text\n1,a fine text\n2,and a\0 broken one", r"line 3: .*U\+0000"),
        ("f.csv", "item,text\n1,a\n2,ich mÃ¶chte gern", 'line 3: "Ã¶" looks like a garbled'),
        ("f.csv", "item,text\n1,\x1b[32mgreen text\x1b[0m", r"line 2: .*U\+001B"),
        ("f.csv", "item,text,score\n1,Fine\n2,Well, then", 'line 3: the column "text" seems to run on'),
        ("f.csv", b"PK\x03\x04rest", "an Office file"),
        ("f.csv.gz", gzip.compress(CLEAN.encode())[:-9], "not a whole gzip file"),
        (
            "f.jsonl",
            '{"item": 1, "text": "a"}\n{"item": 2',
            "line 2: each line must be one whole JSON object",
        ),
        ("f.jsonl", '{"item": 1, "text": "half \\ud83d"}', r'line 1, key "text": .*U\+D83D'),
        ("f.json", '[\n["item", "text"]]', "line 2: each entry of the array must be a JSON object"),
        ("f.jsonl", '{"item": 1, "text": "a", "Text": "b"}', 'line 1: the key "text" is there twice'),
        ("f.csv", ",,\n,\n", "f.csv has no column"),
        ("f.jsonl", '{"item": 1, "text": ["a"]}', "must be a text or a number"),
        ("f.jsonl", '{"item": 1, "body": "a"}', 'line 1: there is no key "text". The keys are: item, body'),
    ],
)
def test_a_broken_file_gets_a_message_with_the_place(name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_the_limit_is_on_the_unpacked_size(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1024**2)
    with pytest.raises(InputError, match="more than 1 MB"):
        read(gzip.compress(b"a" * (1024**2 + 1)), "f.csv.gz")


@given(st.lists(st.text("=+-@'\",;\n aè😀", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_an_exported_csv_reads_back_unchanged(texts):
    table = Table("", columns("item", "text"), [["1", text] for text in texts])
    assert [cells["text"] for cells in read(write_csv(table))] == texts


def test_a_negative_number_is_no_formula():
    table = Table("", columns("answer"), [["-2"], ["-0.5"], ["-2+A1"], ["'-2"]])
    assert write_csv(table).decode("utf-8-sig").split() == ["answer", "-2", "-0.5", "'-2+A1", "''-2"]


@given(st.text("abc deèòüñçß’“”—…€😀你好Ж\n", min_size=1))
def test_utf8_is_never_taken_for_another_encoding(text):
    assert read_text(BytesIO(text.encode()), "f.txt").text == text
