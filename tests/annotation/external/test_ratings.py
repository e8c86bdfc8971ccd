"""Ratings from elsewhere: codes for missing answers, each criterion's scale, and repeated rows."""

import pytest
from django.core.management import CommandError

from tests.annotation.external.files import HEAD, PAIRS, command, notes, read, stored, trials
from workspace.core.errors import InputError

FIVE, SEVEN, SLIDER = [*range(1, 6)] * 6, [*range(1, 8)] * 6, [*range(0, 101, 4)]


def rated(values, criterion=None):
    head, end = (HEAD, "") if criterion is None else ("", f",{criterion}")
    return head + "".join(f"1,{item},A,{value}{end}\n" for item, value in enumerate(values))


def criteria(**values):
    return "subject,item,system,answer,criterion\n" + "".join(rated(v, name) for name, v in values.items())


def scales(report):
    return {of.criterion: (of.statistics.rules.scale, of.statistics.rules.ends) for of in report.results}


@pytest.mark.parametrize(
    ("ratings", "codes"),
    [
        *((FIVE, [code]) for code in (-999, -99, -9, -1, 8, 9, 44, 77, 99, 999, 9999)),
        *((SLIDER, [code]) for code in (-99, -9, -1, 999, 1000)),
        (SEVEN, [9]),
        ([*range(-50, 51, 4)], [-99]),
        (FIVE, [-2, -1]),
        (FIVE, [8, 9]),
        (FIVE, [-99, 98, 99]),
        ([*range(5)] * 4, [-1]),
        ([*range(-3, 4)] * 4, [-9, 99]),
        ([0, 1, 1, 0], [9]),
        ([n / 20 for n in range(20)], [-1]),
        ([2, 3, 4], [99]),
    ],
)
def test_a_code_for_a_missing_answer_stops_the_analysis_until_it_is_explained(ratings, codes):
    text, flags = rated([*ratings, *codes]), " ".join(f"{code}=" for code in codes)
    with pytest.raises(InputError, match=rf"line {len(ratings) + 2}: .*--answers {flags} or.*--ends"):
        read(text, "rating")
    assert stored(read(text, "rating", answers=dict.fromkeys(codes, ""))) == {"A": ratings}
    assert stored(read(text, "rating", ends=(-999, 9999))) == {"A": ratings + codes}


@pytest.mark.parametrize(
    "ratings",
    [
        [*range(1, 10)] * 3,
        [*range(11)] * 3,
        [-1, 0, 1] * 9,
        [-1, 0, 1, 2, 3] * 9,
        [-3, -2, -1, 1, 2, 3] * 9,
        [-2, -1, 0, 1, 2, 3, 4, 5] * 9,
        [*SLIDER, 99],
        [*range(1, 12), 20, 50, 80, *[100] * 40, 115],
        [0, 1, 5] * 9 + [25],
        [0, -1, -2, -5] * 9 + [-9, -25],
        [3, 5, 7, 9],
        [2, 9] * 20,
    ],
)
def test_ordinary_scales_pass(ratings):
    assert stored(read(rated(ratings), "rating")) == {"A": ratings}


def test_a_named_slider_has_99_but_not_999():
    assert stored(read(rated([*FIVE, 99]), "rating", scale="slider"))["A"][-1] == 99
    with pytest.raises(InputError, match="--answers 999="):
        read(rated([*FIVE, 999]), "rating", scale="slider")


def test_a_negative_code_is_typed_as_it_is_and_meets_the_cell_that_pandas_wrote(tmp_path):
    (path := tmp_path / "f.csv").write_text(rated(["-1.0", "-99.0", "-99.0", "1.0", "2.0"]))
    assert "Skipped: 2 judgements" in command(path, "--task", "rating", "--answers", "-99=", "--ends", -3, 3)


def test_a_code_is_skipped_in_one_criterion_and_stays_a_rating_in_another():
    text = criteria(adequacy=[*SLIDER, 99], fluency=[*FIVE, 99])
    with pytest.raises(InputError, match=r"--answers fluency:99= or.*--ends fluency=LOW HIGH"):
        read(text, "rating")
    report = read(text, "rating", answers={"fluency:99": ""})
    assert (stored(report, 0), stored(report, 1)) == ({"A": [*SLIDER, 99]}, {"A": FIVE})


def test_each_criterion_has_its_own_scale_and_the_tables_it_has_alone():
    text = criteria(adequacy=SLIDER, fluency=FIVE, style=SEVEN)
    report = read(text, "rating")
    assert scales(report) == {
        "adequacy": ("slider", (0, 100)),
        "fluency": ("likert", (1, 5)),
        "style": ("likert", (1, 7)),
    }
    for name in ("rating", "scores", "counts"):
        together = [row for row in report.table(name).records() if row["criterion"] == "fluency"]
        alone = read(text, "rating", criterion="fluency").table(name).records()
        assert all(own.items() <= row.items() for own, row in zip(alone, together, strict=True))


def test_scales_are_named_for_all_criteria_or_for_one(tmp_path):
    text = criteria(adequacy=SLIDER, fluency=FIVE)
    with pytest.raises(InputError, match=r'one scale, but "fluency" has only .* 1 to 5.*--ends fluency='):
        read(text, "rating", ends=(0, 100))
    with pytest.raises(InputError, match='no criterion "fluncy"'):
        read(text, "rating", scale={"fluncy": "likert"})
    (path := tmp_path / "f.csv").write_text(text)
    printed = command(path, "--task", "rating", "--ends", 0, 120, "--ends", "fluency=1", 7)
    assert "Ratings run from 0 to 120." in printed and "Ratings run from 1 to 7." in printed
    with pytest.raises(CommandError, match="--ends is given twice"):
        command(path, "--task", "rating", "--ends", 0, 100, "--ends", 1, 7)


def test_a_file_states_a_scale_for_each_criterion_but_not_two_for_one():
    text = "subject,item,system,answer,criterion,rating_ends\n1,1,A,3,x,1 to 7\n1,1,A,3,y,0 to 100\n"
    assert scales(read(text, "rating")) == {"x": ("likert", (1, 7)), "y": ("slider", (0, 100))}
    with pytest.raises(InputError, match="line 3: the rating_scale or rating_ends"):
        read(text.replace(",y,", ",x,"), "rating")


REPEATED = HEAD + "1,1,A,5\n1,1,B,2\n1,1,A,4\n1,1,A,4\n1,2,A,1\n"


@pytest.mark.parametrize(
    ("repeats", "ratings", "scale"),
    [
        ("mean", [4.333333, 1], ("slider", (1, 5))),
        ("sum", [13, 1], ("slider", (1, 13))),
        ("keep", [5, 4, 4, 1], ("likert", (1, 5))),
    ],
)
@pytest.mark.parametrize("named", [{}, {"scale": "likert", "ends": (1, 5)}])
def test_repeats_are_what_the_caller_says_even_off_the_scales_points(repeats, ratings, scale, named):
    report = read(REPEATED, "rating", repeats=repeats, **named)
    assert (stored(report), scales(report)) == ({"A": ratings, "B": [2]}, {"overall": scale})


def test_a_trial_says_that_repeats_are_judgements_of_their_own():
    text = "subject,item,system,answer,trial\n1,1,A,5,1\n1,1,A,4,2\n"
    assert stored(report := read(text, "rating")) == {"A": [5, 4]} and "Kept: 1 judgement" in notes(report)
    assert stored(read(text, "rating", repeats="mean")) == {"A": [4.5]}
    with pytest.raises(InputError, match=r"line 4: .* again .*\(see line 3\)"):
        read(text + "1,1,A,3,2\n", "rating")


@pytest.mark.parametrize(
    ("kind", "text", "options"),
    [
        ("rating", HEAD + "1,1,A,3\n" * 2, {}),
        ("classification", HEAD + "1,1,A,yes\n1,1,A,no\n", {}),
        ("label", "subject,item,label,answer\n1,1,X,X\n1,1,X,Y\n", {}),
        ("pairwise", PAIRS + "1,1,X,Y,a\n1,1,X,Y,b\n", {}),
        ("ranking", "subject,item,A,B\n1,1,1,2\n1,1,2,1\n", {"columns": {"answer": "{system}"}}),
    ],
)
def test_a_repeated_row_stops_every_kind_of_task_unless_it_is_kept(kind, text, options):
    with pytest.raises(InputError, match=r'line 3: subject "1" .* again .*line 2.*trial.*--repeats keep'):
        read(text, kind, **options)
    assert trials(read(text, kind, repeats="keep", **options)) == 2


def test_a_pair_shown_the_other_way_round_is_no_repeat():
    assert trials(read(PAIRS + "1,1,X,Y,a\n1,1,Y,X,b\n1,1,X,Z,a\n", "pairwise")) == 3


def test_only_ratings_have_a_mean():
    with pytest.raises(InputError, match="--repeats mean is for ratings"):
        read(HEAD + "1,1,A,yes\n", "classification", repeats="mean")
