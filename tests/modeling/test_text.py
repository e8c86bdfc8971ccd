import gzip
import json
import textwrap

import pytest

from modeling.text.documents import documents_at
from modeling.text.sentences import sentences_in
from tests.texts import made_up_sentences
from workspace.errors import InputError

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
