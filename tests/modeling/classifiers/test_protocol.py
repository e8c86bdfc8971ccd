from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling.classifiers.data.experiment import arrange
from modeling.classifiers.data.protocol import Protocol
from modeling.classifiers.data.sampling import balanced
from modeling.classifiers.data.texts import LabelledText, by_class, fold_of
from tests.labelled import labelled_corpus, labelled_texts
from workspace.core.errors import InputError

SPLITS = ("train", "train", "dev", "test")


def arranged(texts=None, other=None, ids=(), **protocol):
    return arrange(labelled_corpus(texts), Protocol(**protocol), other and labelled_corpus(other), ids)


def folds_by_id(arrangement):
    return {text.id: text.fold for text in arrangement.texts}


@settings(max_examples=40)
@given(st.lists(st.integers(1, 6), min_size=20, max_size=40), st.integers(2, 5), st.integers(0, 99))
def test_no_author_crosses_folds_and_every_text_is_tested_once(sizes, folds, seed):
    texts = [
        LabelledText(f"{author}-{n}", "ab"[(author + n // 4) % 2], f"words {author} {n}", str(author))
        for author, size in enumerate(sizes)
        for n in range(size)
    ]
    dealt = arranged(texts, folds=folds, seed=seed).texts
    parts = [fold_of(dealt, number) for number in range(1, folds + 1)]
    assert sorted(text.id for part in parts for text in part.test) == sorted(text.id for text in texts)
    for part in parts:
        assert len(part.train) + len(part.test) == len(texts)
        assert {text.author for text in part.train}.isdisjoint(text.author for text in part.test)


def test_folds_are_stratified_and_follow_the_seed_and_not_the_order_of_rows():
    found = arranged(folds=4)
    assert set(Counter((text.fold, text.label) for text in found.texts).values()) == {6}
    assert folds_by_id(found) == folds_by_id(arranged(labelled_texts()[::-1], folds=4))
    assert folds_by_id(found) != folds_by_id(arranged(folds=4, seed=1))


def test_grouping_by_prompt_keeps_prompts_and_authors_together():
    texts = labelled_texts()
    texts[0] = replace(texts[0], prompt="P1")  # its author's other text is on P0
    folds = {(text.prompt, text.fold) for text in arranged(texts, folds=3, group_by="prompt").texts}
    assert len(folds) == 4 and dict(folds)["P0"] == dict(folds)["P1"]


def test_a_given_split_is_used_unless_folds_are_asked_for_and_a_cap_leaves_its_test_part_whole():
    texts = labelled_texts(splits=SPLITS)
    found = arranged(texts, cap=4)
    fold = fold_of(found.texts, 1)
    assert (found.evaluation, len(fold.train), len(fold.dev), len(fold.test)) == ("split", 12, 18, 18)
    assert len({text.author for text in fold.train}) == 12
    assert fold_of(arranged(texts, folds=3).texts, 1).dev == []


def test_another_corpus_is_the_test_part_even_with_the_same_ids():
    other = [LabelledText("1", "low", "x"), LabelledText("2", "alto", "y")]
    fold = fold_of(arranged(other=other, rename={"low": "basso"}).texts, 1)
    assert (len(fold.train), [(t.id, t.label) for t in fold.test]) == (
        72,
        [("test/1", "basso"), ("test/2", "alto")],
    )


def test_texts_are_selected_by_class_id_and_cap():
    assert Counter(t.label for t in arranged(classes=["alto", "medio"], cap=10).texts) == {
        "alto": 10,
        "medio": 10,
    }
    assert set(folds_by_id(arranged(ids=["1", "3.txt", "25", "27"], folds=2))) == {"1", "3", "25", "27"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["alto"]}, 'only one class, "alto"'),
        ({"classes": ["alto", "Basso"]}, 'No text has the class "Basso". The corpus has: alto, basso, medio'),
        ({"ids": ["1", "999"]}, 'No text has the id "999"'),
        ({"folds": 40}, "36 authors, fewer than the 40 folds"),
        ({"folds": 5, "group_by": "prompt"}, "4 separate groups, fewer than the 5 folds"),
        ({"texts": labelled_texts({"alto": 20, "basso": 2})}, 'The class "basso" has 1 author'),
        ({"rename": {"medio": "Alto"}}, '"Alto" and "alto" differ only in case'),
        ({"other": [LabelledText("x", "new", "y")]}, 'The class "new" has no training text'),
        ({"other": labelled_texts(), "folds": 2}, "not both"),
        ({"texts": labelled_texts(splits=("test", ""))}, 'the text "3" is in no split'),
    ],
)
def test_what_cannot_be_evaluated_is_refused_with_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        arranged(**options)


def changed(change, label="alto", **options):
    return [replace(t, **change(t)) if t.label == label else t for t in labelled_texts(**options)]


@pytest.mark.parametrize(
    ("texts", "start"),
    [
        (labelled_texts({"alto": 60, "basso": 20}), 'Unequal classes: "alto" has'),
        (
            labelled_texts({"alto": 12, "basso": 12}),
            "Tiny classes, with fewer than 20 texts to train on: alto (12)",
        ),
        (
            changed(lambda t: {"text": "The  same" if t.id == "1" else "the same"} if t.id in "12" else {}),
            "Dupl",
        ),
        (changed(lambda t: {"text": t.text.replace(" e ", " e Alto ", 1)}), "Texts that leak their label"),
        (changed(lambda t: {"text": f"<XA-{t.id}> {t.text}"}), "Texts that may leak their label, by a word"),
        (
            changed(lambda t: {"author": "one"}, splits=("train",) * 11 + ("test",)),
            "The test part shares 1 author",
        ),
    ],
)
def test_what_would_mislead_is_warned_about(texts, start):
    [warning] = arranged(texts).warnings
    assert warning.startswith(start)


def test_a_sound_corpus_has_no_warnings():
    assert arranged().warnings == []


def test_balancing_evens_out_words_and_keeps_the_smallest_class_whole():
    kept = by_class(balanced(labelled_texts({"alto": 200, "basso": 20}), 0))
    words = {label: sum(text.words for text in own) for label, own in kept.items()}
    assert len(kept["basso"]) == 20 and abs(words["alto"] - words["basso"]) < 35
