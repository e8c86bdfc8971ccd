import bz2
import gzip
import json
import textwrap
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling.text.documents import Document, pieces_of
from modeling.text.reading import documents_at, documents_in
from modeling.text.sentences import sentences_in
from tests.texts import made_up_sentences
from workspace.core.errors import InputError
from workspace.files import text as files

DOCUMENTS = ["Primo, così.\nSecondo.", "Terzo."]


def read(path, **options):
    return [document.text for document in documents_at(path, **options)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Primo,  così.\r\nSe\u00adcondo.\r\n \r\nTerzo.\r\n".encode()),
        ("a.txt.gz", gzip.compress("\n\n".join(DOCUMENTS).encode())),
        ("a.csv", 'id;Text\n1;"Primo, così.\nSecondo."\n2;Terzo.'.encode()),
        ("a.jsonl", "\n".join(json.dumps({"text": text}) for text in DOCUMENTS).encode()),
    ],
)
def test_every_format_gives_the_same_documents(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name) == DOCUMENTS


def test_a_folder_is_read_in_order_without_hidden_or_foreign_files(tmp_path):
    (tmp_path / "b").mkdir()
    for name, text in {
        "b/x.txt": "Due.",
        "a.csv": "body\nUno.",
        ".DS_Store": "\0",
        "photo.png": "\0",
    }.items():
        (tmp_path / name).write_text(text)
    assert read(tmp_path, text_column="body") == ["Uno.", "Due."]


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"Can't read .*gone\.txt: No such file"):
        read(tmp_path / "gone.txt")
    with pytest.raises(InputError, match=r"holds no \.txt"):
        read(tmp_path)


def test_a_corpus_may_have_a_stray_garbled_word_but_not_a_mix_of_encodings(tmp_path):
    text = "\n".join([*made_up_sentences(200), "Ich mÃ¶chte."])
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert read(tmp_path / "a.txt") == [text]
    (tmp_path / "a.txt").write_bytes(text.encode() + "Però.".encode("cp1252"))
    with pytest.raises(InputError, match=r"a\.txt.*encoding"):
        read(tmp_path / "a.txt")


def test_lines_wrapped_at_a_fixed_width_are_joined(tmp_path):
    paragraphs = [" ".join(made_up_sentences(4, seed)) for seed in range(3)]
    (tmp_path / "book.txt").write_text(
        "\n\n".join(textwrap.fill(p, 70) for p in paragraphs), encoding="utf-8"
    )
    assert read(tmp_path / "book.txt") == paragraphs


def test_sentences_keep_abbreviations_quotes_and_brackets():
    sentences = ["Secondo l'art. 5 il sig. Rossi (un po' stanco) disse «no».", "Poi vide l'arte.", "Fine."]
    assert list(sentences_in([" ".join(sentences)], "it-IT")) == sentences


ARTICLE = Document("L'aria è <fresca> & pulita.\nSecondo.", 'Aria & "vento"', "https://example.org/?curid=1")
EXTRACTED = "L'aria è &lt;fresca&gt; &amp; pulita.\nSecondo."


@pytest.mark.parametrize("pack", [bytes, bz2.compress])
@pytest.mark.parametrize(
    "content",
    [
        f'<doc id="1" url="{ARTICLE.url}" title="Aria &amp; &quot;vento&quot;">\n'
        f'Aria &amp; "vento"\n\n{EXTRACTED}\n\n</doc>\n<doc id="2" url="u" title="Vuoto">\nVuoto\n\n</doc>\n',
        json.dumps({"id": "1", "revid": "7", "url": ARTICLE.url, "title": ARTICLE.title, "text": EXTRACTED}),
    ],
)
def test_wikiextractors_folders_give_articles_without_their_markup(tmp_path, content, pack):
    (tmp_path / "AA").mkdir()
    (tmp_path / "AA" / ("wiki_00" if pack is bytes else "wiki_00.bz2")).write_bytes(pack(content.encode()))
    assert list(documents_at(tmp_path)) == [ARTICLE]


def test_an_article_that_is_cut_short_is_named(tmp_path):
    (tmp_path / "wiki_00").write_text('<doc id="1" url="u" title="Roma">\nRoma\n\nUna')
    with pytest.raises(InputError, match='"Roma" has no </doc>'):
        read(tmp_path / "wiki_00")


def test_the_end_of_text_mark_separates_documents(tmp_path):
    (tmp_path / "a.txt").write_text("Uno.<|endoftext|>Due.\n<|endoftext|>\nTre.")
    assert read(tmp_path / "a.txt") == ["Uno.", "Due.", "Tre."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1252"])
def test_blocks_may_end_inside_a_letter_or_a_line_end(tmp_path, monkeypatch, encoding):
    mark, odd = ("\ufeff" * encoding.endswith("be"), "’" if encoding == "cp1252" else "’😀")
    texts = ["\n".join(made_up_sentences(5, seed)).replace(" un", f" un{odd}") for seed in range(10)]
    (tmp_path / "a.txt").write_bytes((mark + "\n\n".join(texts)).replace("\n", "\r\n").encode(encoding))
    for size in range(1000, 1080):
        monkeypatch.setattr(files, "BLOCK", size)
        assert read(tmp_path / "a.txt") == texts


def test_a_file_is_not_read_further_than_it_is_used():
    stream = BytesIO(b"Una frase qualsiasi.\n\n" * 500_000)
    assert next(documents_in(stream, "a.txt")).text == "Una frase qualsiasi."
    assert stream.tell() == files.BLOCK


@given(st.text("ab \n", max_size=60), st.integers(1, 12))
def test_pieces_lose_nothing_and_keep_to_their_size(text, size):
    pieces = list(pieces_of(text, size))
    assert ("".join(pieces), max(map(len, pieces)) <= size) == (text, True)


def test_short_lines_in_lower_case_are_not_taken_for_wrapped_ones(tmp_path):
    chat = "\n".join(" ".join(s.lower().split()[: 2 + n % 9]) for n, s in enumerate(made_up_sentences(90)))
    (tmp_path / "chat.txt").write_text(chat, encoding="utf-8")
    assert read(tmp_path / "chat.txt") == [chat]
