"""Judgements from elsewhere, which no balanced plan has spared these traps."""

from itertools import product

import krippendorff
import numpy as np
import pandas as pd
import pytest

from annotation.analysis.outside import analyse
from tests.annotation.analysis.made_up import simulated, table


def choices(strengths, meetings, first_bonus=0.0, subjects=20):
    """`meetings` gives each ordered pair its number of items, and every subject judges them all."""
    rng, rows = np.random.default_rng(0), []
    for (a, b), items in meetings.items():
        for subject, item in product(range(subjects), range(items)):
            lead = strengths[a] - strengths[b] + first_bonus + rng.logistic()
            rows.append((subject, f"{a}{b}{item}", a, b, "a" if lead > 0 else "b"))
    return pd.DataFrame(rows, columns=["subject", "item", "system_a", "system_b", "answer"])


def test_pairs_that_never_swap_places_show_no_position_bias():
    frame = choices({"X": 2, "Y": 0, "Z": -2}, dict.fromkeys(["XY", "XZ", "YZ"], 20))
    assert any("position bias, because no system" in reason for reason in analyse(frame, "pairwise").left_out)


@pytest.mark.parametrize("bonus", [0, 1])
def test_position_bias_is_reckoned_within_each_pair(bonus):
    meetings = {"XY": 40, "YX": 10, "YZ": 40, "ZY": 10, "XZ": 30}
    frame = choices({"X": 1.5, "Y": 0, "Z": -1.5}, meetings, bonus)
    first_wins = (frame.answer == "a").groupby(frame.system_a + frame.system_b).mean()
    found = table(frame, "pairwise", "reliability").loc["position_bias"]
    assert found.value == pytest.approx(400 * (first_wins.drop("XZ").mean() - 0.5), abs=1e-3)
    assert (found.p < 0.05) == bool(bonus)


def test_alpha_takes_each_choice_once():
    fixed = choices({"X": 1, "Y": 0, "Z": 0}, dict.fromkeys(["XY", "ZX"], 15), subjects=3)
    swapped = choices({"X": 1, "Y": 0}, {"XY": 15, "YX": 15}, subjects=2)
    swapped = swapped.assign(
        subject=swapped.system_a + swapped.subject.astype(str), item=swapped.item.str[2:]
    )
    as_answered, by_system = fixed.answer == "a", (swapped.answer == "a") == (swapped.system_a == "X")
    for frame, values in ((fixed, as_answered), (swapped, by_system)):
        matrix = frame.assign(value=values * 1.0).pivot(index="subject", columns="item", values="value")
        assert table(frame, "pairwise", "reliability").value.krippendorff_alpha == pytest.approx(
            krippendorff.alpha(matrix.to_numpy(), level_of_measurement="nominal"), abs=1e-4
        )


def test_a_system_that_met_only_the_weakest_does_not_come_first():
    report = analyse(choices({"X": 2, "Y": 1, "Z": -2}, {"XY": 10, "YZ": 60}), "pairwise")
    scores = report.frame("scores")
    assert (list(scores.system), scores.score.idxmax()) == (["X", "Y", "Z"], 1)
    assert "20 subjects gave 1,400 choices" in report.summary[0]
    assert "met each other unevenly" in report.summary[0]


@pytest.mark.parametrize("kind", ["ranking", "classification", "pairwise", "rating"])
def test_a_balanced_plan_needs_no_caution(kind):
    [of] = analyse(simulated(kind, 12, conditions=["easy", "hard"]), kind).results
    assert of.statistics.cautions() == []


def test_systems_that_were_judged_in_different_conditions_are_compared_with_a_caution():
    frame = simulated("classification", 12, 20, {"A": 0, "B": 0}, ["easy", "hard"])
    thinned = frame[(frame.system == "A") | (frame.condition == "hard") | (frame.item < "i11")]
    report = analyse(thinned, "classification")
    for text in (report.summary[0], " ".join(report.table("pairs").notes)):
        assert "different mixes of conditions" in text


def test_the_summary_says_when_few_subjects_hide_a_large_gap():
    [summary] = analyse(simulated("ranking", 2, 15, {"A": 50, "B": 0}), "ranking").summary
    assert "can't be told apart" in summary and "With only 2 subjects, even a large gap" in summary
