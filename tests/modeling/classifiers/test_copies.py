"""Copies and near copies of a text are never both trained and tested on."""

from dataclasses import replace
from random import Random

import pytest

from modeling.classifiers.data.copies import with_copies_marked
from modeling.classifiers.data.texts import LabelledText, fold_of
from tests.labelled import labelled_texts
from tests.modeling.classifiers.test_protocol import SPLITS, arranged, folds_by_id
from workspace.core.errors import InputError

WORDS = [f"w{n}" for n in range(3000)]


def passage(seed, size=60):
    return " ".join(Random(seed).choices(WORDS, k=size))


def edited(text, *places):
    return " ".join(f"new{n}" if n in places else word for n, word in enumerate(text.split()))


def copied_corpus(sets=40):
    """Each text comes four times, in ways that differ, and with labels that are drawn at random."""
    rng = Random(1)
    return [
        LabelledText(f"{n}-{k}", rng.choice("ab"), version)
        for n in range(sets)
        for text in [passage(n)]
        for k, version in enumerate([text, f"{text.upper()}!", edited(text, 9, 30), f"Dear all, {text} Bye"])
    ]


def are_copies(first, second, **options):
    texts = [LabelledText("1", "a", first), LabelledText("2", "b", second)]
    return [text.copy_set for text in with_copies_marked(texts, **options)] == ["1", "1"]


CHINESE = "".join(chr(0x4E00 + Random(n).randrange(3000)) for n in range(60))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("It's fine.", "IT’S  fine", True),
        ("caf\u00e9", "cafe\u0301", True),
        (passage(1), edited(passage(1), 5, 17, 29, 41, 53), True),
        (passage(1), " ".join(passage(1).split()[:40]), True),
        (CHINESE, CHINESE[:30] + "的" + CHINESE[31:], True),
        ("I like green tea a lot", "I like green tea a bit", False),
        ("?", "!", False),
        ("काम", "कम", False),
        (f"{passage(0, 25)} {passage(1)}", f"{passage(0, 25)} {passage(2)}", False),
        (*(" ".join(Random(n).choices(WORDS[:6], k=200)) for n in (1, 2)), False),
    ],
    ids=range(10),
)
def test_what_counts_as_a_copy(first, second, expected):
    assert are_copies(first, second) == expected


def test_copies_share_a_fold_whatever_their_labels_and_the_order_of_rows():
    folds = folds_by_id(arranged(copied_corpus()))
    assert len(folds) == 160 and len({(key.split("-")[0], fold) for key, fold in folds.items()}) == 40
    assert folds == folds_by_id(arranged(copied_corpus()[::-1]))


def test_hundreds_of_near_copies_are_one_set():
    texts = [LabelledText(str(n), "a", f"{passage(0)} number {n}") for n in range(500)]
    assert {text.copy_set for text in with_copies_marked(texts)} == {"0"}


@pytest.mark.parametrize("options", [{"folds": 4}, {"folds": 2, "group_by": "prompt"}])
@pytest.mark.parametrize("seed", range(3))
def test_a_copy_joins_its_authors_and_prompts(options, seed):
    texts = labelled_texts()
    texts[-1] = replace(texts[-1], text=texts[0].text)
    dealt = arranged(texts, seed=seed, **options).texts
    assert len(dealt) == 72 and dealt[0].fold == dealt[1].fold == dealt[-2].fold == dealt[-1].fold


def test_a_stock_answer_of_every_author_is_kept_once_and_does_not_join_them_all():
    found = arranged([replace(t, text="No idea.") if int(t.id) % 2 else t for t in labelled_texts()])
    assert (len(found.texts), sum(text.text == "No idea." for text in found.texts)) == (37, 1)
    assert found.warnings[0].startswith("Left out 35 texts as copies that would join")


def test_a_given_split_keeps_its_test_part_and_loses_the_copies_of_later_parts():
    texts = labelled_texts(splits=SPLITS)  # 1 to 4 train, 5 and 6 dev, 7 and 8 test
    for copy, original in ((1, 7), (2, 5), (6, 8), (3, 4)):
        texts[copy - 1] = replace(texts[copy - 1], text=f"Well, {texts[original - 1].text}")
    found = arranged(texts)
    assert {text.id for text in texts} - {text.id for text in found.texts} == {"1", "2", "6"}
    assert found.warnings[0] == "Left out 3 texts as copies or near copies of test or dev texts: 1, 2, 6."


def test_copies_of_another_corpus_are_not_trained_on():
    texts = labelled_texts()
    fold = fold_of(arranged(texts, other=texts[:2]).texts, 1)
    assert (fold.train[0].id, len(fold.train), len(fold.test)) == ("3", 70, 2)
    with pytest.raises(InputError, match='All training texts of the class "alto" are left out as copies'):
        arranged(texts, other=texts)


def test_texts_of_one_template_are_refused_until_only_exact_copies_count():
    texts = [LabelledText(str(n), "ab"[n % 2], f"{passage(0)} {n}") for n in range(20)]
    with pytest.raises(InputError, match=r"1 separate group.*set exact copies"):
        arranged(texts)
    assert len(arranged(texts, exact_copies=True).texts) == 20


def test_a_corpus_without_copies_has_the_folds_that_the_first_release_gave_it():
    texts = labelled_texts({"alto": 12, "basso": 12})
    dealt = [arranged(texts, folds=3, group_by=by).texts for by in ("author", "prompt")]
    assert ["".join(str(text.fold) for text in one) for one in dealt] == [
        "333311222211332211223311",
        "112233331122112233331122",
    ]
