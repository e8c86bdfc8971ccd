from io import BytesIO

import pytest

from modeling.text.documents import Document
from modeling.text.holdout import Holdout
from modeling.text.overlap import fingerprints, sentences_seen, share_seen
from modeling.text.prefixes import checked_prefix, prefix_line
from tests.texts import made_up_sentences
from workspace.core.errors import InputError

BOOK = [Document("\n".join(dict.fromkeys(made_up_sentences(4000))), title="Libro")]


def holdout(documents, seed=0):
    return Holdout.drawn(documents, sum(one.words for one in documents), 0.01, seed, "book")


def paragraphs(documents):
    return [paragraph for one in documents for paragraph in one.text.split("\n")]


def test_one_long_document_gives_a_hundredth_in_whole_paragraphs_and_loses_nothing():
    rule = holdout(BOOK)
    held, kept = list(rule.held_out(BOOK)), list(rule.training(BOOK))
    assert 0.01 <= sum(one.words for one in held) / BOOK[0].words < 0.011
    assert paragraphs(part for _, part in rule.divide(BOOK)) == paragraphs(BOOK)
    assert not set(paragraphs(held)) & set(paragraphs(kept))
    assert (len(held) > 10, {one.title for one in held}) == (True, {"Libro"})


def test_the_seed_decides_what_is_held_out():
    first, again, other = (paragraphs(holdout(BOOK, seed).held_out(BOOK)) for seed in (0, 0, 1))
    assert first == again != other


def test_copies_of_a_document_stay_on_one_side():
    twice = list(map(Document, made_up_sentences(1500) * 2))
    rule = holdout(twice)
    assert not set(rule.held_out(twice)) & set(rule.training(twice))


def test_a_single_paragraph_cannot_be_divided():
    with pytest.raises(InputError, match='"book" has too few different paragraphs'):
        holdout([Document(" ".join(made_up_sentences(100)))])


def test_a_prefix_is_a_line_filled_from_the_document():
    assert (
        prefix_line(checked_prefix(" Wikipedia  {title}"), Document("", "Roma {url}"))
        == "Wikipedia Roma {url}\n"
    )
    assert prefix_line("", BOOK[0]) == ""
    with pytest.raises(InputError, match=r"but not \{author\}"):
        checked_prefix("{author}")


def test_overlap_ignores_case_commas_and_short_sentences():
    known, new = "Uno due tre, quattro cinque sei sette otto.", "A b c d e f g h i j k l."
    marks = fingerprints(f"{known} Sì, certo.")
    assert share_seen([f"{known.upper().replace(',', '')} {new}", "Sì, certo."], [BytesIO(marks)]) == 8 / 20
    assert sentences_seen([new, known, "Sì, certo."], [BytesIO(marks)]) == {known}
    assert share_seen(["Sì."], [BytesIO(marks)]) is None
    assert share_seen(["今天早上我们一起去学校。"], [BytesIO(fingerprints("今天早上我们一起去学校！"))]) == 1
