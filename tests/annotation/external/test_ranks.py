"""Ranks from elsewhere: ties, subsets of the systems, gaps and trials."""

from itertools import product

import pytest
from scipy.stats import rankdata

from tests.annotation.external.files import HEAD, notes, read, stored, trials

WHOLE = "".join(f"other,0,{system},{rank}\n" for rank, system in enumerate("UVWXYZ", 1))


def ranking(ranks, item=1):
    return "".join(f"1,{item},{system},{rank}\n" for system, rank in zip("ABCDEF", ranks, strict=False))


def places(text, **options):
    return [own[-1] for system, own in stored(read(HEAD + text, **options)).items() if system < "G"]


@pytest.mark.parametrize("method", ["min", "max", "average", "dense"])
def test_every_order_of_some_of_the_systems_reads_alike_in_every_notation(method):
    orders = list(product(range(4), repeat=4))
    text = WHOLE + "".join(ranking(rankdata(order, method), item) for item, order in enumerate(orders))
    found = stored(read(HEAD + text))
    assert list(zip(*map(found.get, "ABCD"), strict=True)) == [tuple(rankdata(o, "min")) for o in orders]


@pytest.mark.parametrize(
    ("ranks", "expected"),
    [
        ((1, "", 3), [1, 3]),
        ((1, 1, 2, ""), [1, 1, 3]),
        ((1, 1, "", 4), [1, 1, 4]),
        ((1.5, 1.5, "", 4), [1, 1, 4]),
        (("", 2.5, 2.5, 4), [2, 2, 4]),
        ((1.5, "", 3), [1, 3]),
        ((2, "", 6), [2, 3]),
        ((1, 3), [1, 3]),
    ],
)
def test_a_gap_stays_only_as_far_as_texts_are_missing(ranks, expected):
    assert places(WHOLE + ranking(ranks)) == expected


def test_the_files_other_rankings_tell_how_one_with_a_missing_answer_writes_its_ties():
    last = ranking(("", 2, 2, 3), item=2)
    assert places(ranking((1, 1, 2, 3)) + last)[1:] == [2, 2, 4]
    assert places(ranking((2, 2, 3, 4)) + last)[1:] == [1, 1, 3]


def test_gaps_close_where_no_ranking_has_that_many_texts():
    report = read(HEAD + "1,1,A,1\n1,1,B,4\n1,2,C,3\n1,2,D,2\n")
    assert stored(report) == {"A": [1], "B": [2], "C": [2], "D": [1]}
    assert "Numbered again from 1: 2 rankings" in notes(report)


def test_systems_that_where_leaves_out_leave_no_gap():
    assert places(ranking((4, 1.5, 1.5, 3)), where={"system": ["A", "B"]}) == [2, 1]


def test_a_trial_keeps_two_rankings_of_one_item_apart_whatever_their_systems():
    text = "subject,item,trial,system,answer\n1,1,x,A,1\n1,1,x,B,2\n1,1,y,C,1\n1,1,y,D,2\n"
    assert (trials(read(text)), stored(read(text))) == (2, {"A": [1], "B": [2], "C": [1], "D": [2]})
    assert trials(read(text, where={"system": ["A", "C"]})) == 2


def test_a_trial_column_that_numbers_every_row_splits_nothing():
    assert trials(read("subject,item,trial,system,answer\n1,1,1,A,1\n1,1,2,B,3\n1,1,3,C,2\n")) == 1
