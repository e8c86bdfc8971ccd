"""Three experts, or one: what holds for raters in general, and what for these raters."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from annotation.external.analyse import analyse
from tests.annotation.analysis.made_up import simulated, table

COLUMNS = ["subject", "item", "system", "answer"]


def panel(gaps, items=25):
    """Each rater puts Good ahead of Poor by a gap of their own, which also varies from item to item."""
    rng = np.random.default_rng(0)
    own = rng.normal(0, 8, items)
    rows = [
        (rater, item, system, round(50 + sign * (gap + own[item]) / 2 + rng.normal(0, 3), 1))
        for rater, gap in enumerate(gaps)
        for item in range(items)
        for system, sign in (("Good", 1), ("Poor", -1))
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def test_fixed_raters_get_the_paired_t_test_over_items():
    frame = panel([4, 12, 40])
    frame["answer"] += 0.5 * frame.item  # so that no variance is estimated as 0
    by_item = frame.pivot_table(index="item", columns="system", values="answer")
    expected, ours = (
        stats.ttest_rel(by_item.Good, by_item.Poor),
        table(frame, "rating", "pairs", raters="fixed"),
    )
    assert (ours.ci_low.iloc[0], ours.ci_high.iloc[0]) == pytest.approx(
        expected.confidence_interval(), abs=0.01
    )
    assert ours.raters.iloc[0] == "fixed"


def test_the_summary_says_both_where_only_these_raters_are_clear():
    general, own = (analyse(panel([4, 12, 40]), "rating", raters=raters) for raters in ("random", "fixed"))
    [summary] = general.summary
    assert "Good and Poor can't be told apart for raters in general" in summary
    assert "These 3 raters themselves do show a clear difference. Good was rated higher than Poor" in summary
    assert (general.frame("pairs").significant[0], own.frame("pairs").significant[0]) == ("no", "yes")
    assert "they hold for these 3 raters" in own.summary[0] and "the raters as fixed" in own.methods
    assert "themselves" not in analyse(panel([30, 31, 32]), "rating").summary[0]


def test_raters_who_never_waver_are_clear_for_themselves():
    rows = [
        (rater, item, *text) for rater in (1, 2, 5) for item in range(20) for text in (("A", 6), ("B", rater))
    ]
    [summary] = analyse(pd.DataFrame(rows, columns=COLUMNS), "rating").summary
    assert (
        "can't be told apart for raters in general" in summary
        and "A was rated higher than B, by 3.33" in summary
    )


def test_two_raters_who_agree_by_chance_do_not_speak_for_everyone():
    [summary] = analyse(simulated("ranking", 2, 15, {"A": 50, "B": 0}), "ranking").summary
    assert "can't be told apart" in summary and "With only 2 subjects, even a large gap" in summary
    assert "These 2 raters themselves do show a clear difference" in summary


def test_one_rater_gets_wilsons_interval_over_items_and_is_told_so():
    rows = [("me", item, "X", "Y", "ab"[item >= 160]) for item in range(200)]
    report = analyse(
        pd.DataFrame(rows, columns=["subject", "item", "system_a", "system_b", "answer"]), "pairwise"
    )
    expected = 100 * np.array(proportion_confint(160, 200, method="wilson"))
    for row in (report.table("pairs").records()[0], report.table("counts").records()[0]):
        assert (row["ci_low"], row["ci_high"]) == pytest.approx(expected, abs=0.1)
    for text in (report.summary[0], " ".join(report.table("pairs").notes)):
        assert "over items" in text and "this one rater" in text
    assert b"over items" in report.figure("pairs")
