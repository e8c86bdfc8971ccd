"""Judgements from elsewhere, which no balanced plan has spared these traps."""

from itertools import product

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from annotation.external.analyse import analyse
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


def test_alpha_is_of_the_system_chosen_on_whichever_side_it_stood():
    fixed = choices({"X": 1, "Y": 0, "Z": 0}, dict.fromkeys(["XY", "ZX"], 15), subjects=3)
    swapped = choices({"X": 1, "Y": 0}, {"XY": 15, "YX": 15}, subjects=2)
    swapped = swapped.assign(
        subject=swapped.system_a + swapped.subject.astype(str), item=swapped.item.str[2:]
    )
    for frame in (fixed, swapped):
        chosen = frame.system_a.where(frame.answer == "a", frame.system_b).map("XYZ".index)
        matrix = frame.assign(value=chosen * 1.0).pivot(index="subject", columns="item", values="value")
        assert table(frame, "pairwise", "reliability").value.krippendorff_alpha == pytest.approx(
            krippendorff.alpha(matrix.to_numpy(), level_of_measurement="nominal"), abs=1e-4
        )


def test_a_system_that_met_only_the_weakest_does_not_come_first():
    report = analyse(choices({"X": 2, "Y": 1, "Z": -2}, {"XY": 10, "YZ": 60}), "pairwise")
    scores = report.frame("scores")
    assert (list(scores.system), scores.score.idxmax()) == (["X", "Y", "Z"], 1)
    assert "20 subjects gave 1,400 choices" in report.summary[0]
    assert list(scores.adjusted_score) == sorted(scores.adjusted_score, reverse=True)
    assert "for the rivals that each system met" in report.summary[0]


@pytest.mark.parametrize("kind", ["ranking", "classification", "pairwise", "rating"])
def test_a_balanced_plan_needs_no_caution(kind):
    [of] = analyse(simulated(kind, 12, conditions=["easy", "hard"]), kind).results
    assert of.statistics.cautions() == []


def judged(kind, plan, seed=0):
    """`plan` has a subject, item, system, condition and mean appeal for each judgement."""
    frame = pd.DataFrame(plan, columns=["subject", "item", "system", "condition", "appeal"])
    appeal = frame.pop("appeal") + np.random.default_rng(seed).normal(0, 0.7, len(frame))
    answers = {
        "rating": np.clip(np.round(4 + appeal), 1, 7),
        "classification": np.where(appeal > 0, "no", "yes"),
        "label": np.where(appeal > 0, "right", "wrong"),
    }
    return frame.assign(answer=answers[kind], **{"label": "right"} if kind == "label" else {})


def traps():
    """In each, Good is the better system, and Poor has the better raw mean."""
    lead, rng = {"Good": 0.4, "Poor": -0.4}, np.random.default_rng(1)
    everything = list(product(range(16), range(40), lead))

    def where(is_favourable):
        return [
            (s, i, system, "all", lead[system] + (1 if is_favourable(s, i) else -1))
            for s, i, system in everything
            if is_favourable(s, i) == (system == "Poor") or rng.random() < 0.15
        ]

    by_condition = [
        (s, i, system, ("hard", "easy")[(s + i) % 2], x)
        for s, i, system, _, x in where(lambda s, i: (s + i) % 2)
    ]
    return {
        "raters": where(lambda s, i: s % 2),
        "items": where(lambda s, i: i % 2),
        "conditions": by_condition,
    }


@pytest.mark.parametrize("trap", ["raters", "items", "conditions"])
@pytest.mark.parametrize("kind", ["rating", "classification", "label"])
def test_lenient_raters_easy_items_or_an_easy_condition_do_not_make_a_winner(kind, trap):
    report = analyse(judged(kind, traps()[trap]), kind)
    [pair], scores, [summary] = report.table("pairs").records(), report.frame("scores"), report.summary
    assert pair["observed_difference"] < 0 < pair["ci_low"] and pair["significant"] == "yes"
    observed, adjusted = (scores.iloc[:, place] for place in (2, 3))
    assert (list(scores.system), list(scores.group)) == (["Good", "Poor"], ["a", "b"])
    assert observed[0] < observed[1] and adjusted[0] - adjusted[1] == pytest.approx(
        pair["difference"], abs=1e-3
    )
    assert "By the model's estimate, Good" in summary and "; observed −" in summary
    assert [name.split()[0] for name in report.table("scores").for_print().names[2:4]] == [
        "observed",
        "adjusted",
    ]
    assert b"<!-- Adjusted" in report.figure("scores") and b"<!-- Adjusted" in report.figure("pairs")


def test_equal_systems_are_seldom_told_apart_when_one_gets_only_the_easy_items():
    def is_told_apart(seed):
        rng = np.random.default_rng(seed)
        ease = rng.normal(0, 0.5, 40)
        cells = [(s, i, system) for s, i, system in product(range(6), range(40), "AB") if rng.random() < 0.5]
        plan = [(s, i, system, "all", ease[i]) for s, i, system in cells if system == "A" or ease[i] > 0]
        return (
            analyse(judged("rating", plan, seed), "rating", ends=(1, 7))
            .results[0]
            .statistics.pairs["A", "B"]
            .is_significant
        )

    assert np.mean([is_told_apart(seed) for seed in range(150)]) < 0.07


@pytest.mark.parametrize("kind", ["ranking", "pairwise"])
def test_one_keen_subject_does_not_outvote_the_others(kind):
    rng = np.random.default_rng(0)
    trials = [(s, i, rng.random() < (0.8 if s else 0.1)) for s in range(15) for i in range(20 if s else 600)]
    answers = {"ranking": [2, 1], "pairwise": ["loss", "win"]}[kind]
    rows = [
        (s, i, i, system, answers[int(won == (system == "A"))]) for s, i, won in trials for system in "AB"
    ]
    report = analyse(pd.DataFrame(rows, columns=["subject", "item", "trial", "system", "answer"]), kind)
    [pair] = report.table("pairs").records()
    assert pair["observed_win_rate"] < 40 and pair["ci_low"] > 55
    assert "A is preferred to B" in report.summary[0] and report.frame("scores").system[0] == "A"


def test_a_rival_that_is_strong_in_one_condition_does_not_part_two_equal_systems():
    parts = [
        choices({"X": 0, "Y": 0, "Z": strength}, meetings, subjects=10).assign(condition=condition)
        for condition, strength, meetings in (
            ("long", 1.5, {"XZ": 40, "YZ": 5, "XY": 3}),
            ("short", -1.5, {"XZ": 5, "YZ": 40, "XY": 3}),
        )
    ]
    pair = table(pd.concat(parts), "pairwise", "pairs", ["system_a", "system_b"]).loc["X", "Y"]
    assert pair.ci_low < 50 < pair.ci_high


def test_systems_that_share_no_condition_are_not_compared():
    plan = [(s, i, "ABC"[k], "xyy"[k], k) for s, i, k in product(range(6), range(10), range(3))]
    report = analyse(judged("classification", plan), "classification", gold="A")
    pairs = report.frame("pairs")
    assert list(pairs.p.isna()) == list(pairs.difference.isna()) == [True, True, False]
    assert list(pairs.note[:2]) == ["they share no condition"] * 2
    assert report.frame("scores")[["group", "d_prime"]].isna().all(axis=None)
    assert "2 pairs of systems are not compared, as they share no condition" in report.summary[0]


def test_a_stray_row_in_a_condition_of_its_own_changes_no_winner():
    strays = [(0, 98, "Good", "practice", 0), (1, 99, "Poor", "check", 0)]
    clean, stray = (
        analyse(judged("rating", traps()["conditions"] + extra), "rating") for extra in ([], strays)
    )
    assert stray.frame("pairs").difference[0] == pytest.approx(clean.frame("pairs").difference[0], abs=0.01)
    assert "over those that all share (easy, hard)" in stray.summary[0]
    first = choices({"X": 0, "Y": 0, "Z": 1.5}, {"XZ": 40, "YZ": 5, "XY": 3}, subjects=10).assign(
        condition="long"
    )
    second = choices({"X": 0, "Y": 0, "Z": -1.5}, {"XZ": 5, "YZ": 40, "XY": 3}, subjects=10).assign(
        condition="short"
    )
    clean, stray = (
        table(pd.concat([first, second, *extra]), "pairwise", "scores").adjusted_score
        for extra in ([], [first[:1].assign(condition="practice")])
    )
    assert stray.to_dict() == pytest.approx(clean.to_dict(), abs=0.5)


@pytest.mark.parametrize("kind", ["rating", "classification"])
def test_a_pair_is_compared_in_the_conditions_that_it_shares_and_nothing_is_extrapolated(kind):
    means = {("A", "x"): 0.5, ("A", "y"): -2, ("B", "x"): -0.5, ("B", "y"): 2, ("C", "x"): 0}
    plan = [(s, i, *cell, mean) for s, i, (cell, mean) in product(range(8), range(15), means.items())]
    frame = judged(kind, plan)
    in_x = table(frame[frame.condition == "x"], kind, "scores").iloc[:, 1]
    assert table(frame, kind, "scores").iloc[:, 2].to_dict() == pytest.approx(in_x.to_dict(), abs=1e-3)
    pairs = table(frame, kind, "pairs", ["system_a", "system_b"]).difference
    assert pairs["B", "C"] == pytest.approx(in_x.B - in_x.C, abs=1e-3) and pairs["A", "B"] < 0


def test_raters_with_conditions_of_their_own_still_have_them_allowed_for():
    plan = [
        (s, i, system, f"{s}-{i % 2}", 0.5 * lead + 3 * (i % 2) - 1.5)
        for s, i, (system, lead) in product(range(2), range(60), [("Good", 1), ("Poor", -1)])
        if (i % 2 == (system == "Poor")) or i < 12
    ]
    pair = table(judged("rating", plan), "rating", "pairs", raters="fixed").iloc[0]
    assert pair.observed_difference < 0 and pair.ci_low < 1 < pair.ci_high


def test_a_pair_that_one_rater_judged_is_compared_for_that_rater_and_not_with_anothers_systems():
    plan = [(k // 2, i, "ABCD"[k], "all", k % 2) for i, k in product(range(30), range(4))]
    pairs = table(judged("rating", plan), "rating", "pairs", ["system_a", "system_b"], raters="fixed")
    assert list(pairs[pairs.p.notna()].index) == [("A", "B"), ("C", "D")]


def test_one_meeting_does_not_make_a_pair_comparable_through_others():
    frame = choices({"X": 1.5, "Y": -1, "Z": 0}, {"XZ": 15, "YZ": 15})
    frame.loc[len(frame)] = (0, "XZ0", "X", "Y", "b")
    assert list(table(frame, "pairwise", "pairs").p.notna()) == [False, True, True]


@pytest.mark.parametrize(("answer", "low"), [("left", 90), ("tie", 47)])
def test_strengths_are_not_certain_where_every_trial_went_alike(answer, low):
    rows = [(s, i, *pair, answer) for s, i, pair in product(range(4), range(4), ["XY", "YZ", "XZ"])]
    frame = pd.DataFrame(rows, columns=["subject", "item", "system_a", "system_b", "answer"])
    assert table(frame, "pairwise", "pairs").ci_low.max() < low


def test_many_subjects_who_agree_on_three_items_get_a_wide_interval_in_every_table():
    rows = [(s, i, "X", "Y", "left") for s, i in np.ndindex(50, 3)]
    report = analyse(
        pd.DataFrame(rows, columns=["subject", "item", "system_a", "system_b", "answer"]), "pairwise"
    )
    assert report.frame("pairs").ci_low[0] == report.frame("scores")["win_rate ci_low"][0] < 81


def test_systems_that_never_met_get_no_test_and_no_letters():
    report = analyse(choices({"X": 2, "Y": 0, "Z": -2}, {"XY": 10, "YZ": 10}), "pairwise")
    pairs = report.frame("pairs").set_index(["system_a", "system_b"])
    assert pairs.loc["X", "Z"][["win_rate", "p", "significant"]].isna().all()
    assert (
        report.frame("scores").group.isna().all() and "group" not in report.table("scores").for_print().names
    )
    assert "X and Z are not compared, as they never met." in report.summary[0]


def test_each_system_judged_by_raters_of_its_own_is_compared_between_raters_or_not_at_all():
    def pair(subjects, **options):
        plan = [(s, i, "AB"[s % 2], "all", s % 2) for s, i in product(range(subjects), range(30))]
        return analyse(judged("rating", plan), "rating", **options).table("pairs").records()[0]

    assert (pair(2)["p"], pair(2, raters="fixed")["p"], pair(12)["significant"]) == (None, None, "yes")


def test_preferences_in_a_circle_are_given_as_counted_and_the_misfit_is_said():
    wins = {"XY": 8, "YZ": 8, "ZX": 9}
    rows = [
        (s, i, *pair, "ab"[(s + i) % 10 >= won]) for pair, won in wins.items() for s, i in np.ndindex(10, 10)
    ]
    report = analyse(
        pd.DataFrame(rows, columns=["subject", "item", "system_a", "system_b", "answer"]), "pairwise"
    )
    assert list(report.frame("pairs").win_rate) == [80, 10, 80]
    assert "X was chosen over Y, with a win rate of 80.0%" in report.summary[0]
    assert "doesn't fit" in report.summary[0] and report.frame("scores").group.isna().all()


def test_rankings_of_neighbours_among_many_systems_give_the_right_order():
    rng, rows = np.random.default_rng(0), []
    for trial in range(900):
        shown = np.arange(4) + rng.integers(0, 9)
        ranks = (1.2 * shown + rng.gumbel(size=4)).argsort().argsort() + 1
        rows += [
            (trial % 10, trial // 10, f"m{system}", rank) for system, rank in zip(shown, ranks, strict=True)
        ]
    scores = analyse(pd.DataFrame(rows, columns=["subject", "item", "system", "answer"]), "ranking").frame(
        "scores"
    )
    assert list(scores.system) == [f"m{system}" for system in range(12)]
    assert not scores.mean_rank.is_monotonic_increasing and scores.adjusted_mean_rank.is_monotonic_increasing


def test_a_small_and_noisy_system_does_not_borrow_a_large_and_steady_ones_certainty():
    rng = np.random.default_rng(0)
    rows = [(n, n, "Steady", round(rng.normal(50, 2), 1)) for n in range(600)]
    rows += [(n, n, "Noisy", round(rng.normal(50, 15), 1)) for n in range(600, 660)]
    frame = pd.DataFrame(rows, columns=["subject", "item", "system", "answer"])
    welch = stats.ttest_ind(*(own for _, own in frame.groupby("system").answer), equal_var=False)
    pair = table(frame, "rating", "pairs", ends=(0, 100)).iloc[0]
    assert pair.ci_high - pair.ci_low == pytest.approx(np.ptp(welch.confidence_interval()), rel=0.1)


def test_a_few_unanimous_answers_are_not_taken_for_certain():
    rows = [(s, i, "Many", "no" if (3 * s + i) % 6 else "yes") for s, i in np.ndindex(12, 24)]
    rows += [(n, n, "Few", "no") for n in range(8)]
    report = analyse(pd.DataFrame(rows, columns=["subject", "item", "system", "answer"]), "classification")
    few = report.table("scores").records()[0]
    assert (few["passes_as_human"], few["passes_as_human ci_low"] < 70) == (100, True)
    assert report.frame("pairs").p[0] > 0.1


def test_d_prime_is_no_surer_without_a_miss_than_with_one():
    def width(misses):
        rows = [(s, i, "Gold", "no" if (s + i) % 4 else "yes") for s, i in np.ndindex(10, 20)]
        rows += [(s, i, "LM", "no" if 20 * s + i < misses else "yes") for s, i in np.ndindex(10, 20)]
        frame = pd.DataFrame(rows, columns=["subject", "item", "system", "answer"])
        found = table(frame, "classification", "scores", gold="Gold").loc["LM"]
        return found["d_prime ci_high"] - found["d_prime ci_low"]

    assert width(0) > width(1) > width(5)


def test_one_trial_gives_no_narrow_interval():
    frame = choices({"X": 1, "Y": 0}, {"XY": 15})
    frame.loc[len(frame)] = (0, "XY0", "Y", "New", "tie")
    report = analyse(frame, "pairwise")
    new = report.frame("scores").set_index("system").loc["New"]
    assert new[["score ci_low", "adjusted_score ci_low", "win_rate ci_low"]].isna().all()
    assert new["strength ci_high"] - new["strength ci_low"] > 4
    assert list(report.frame("pairs").p.notna()) == [False, False, True]


def test_a_mean_is_rounded_once_so_that_tables_and_prose_agree():
    # 455 / 101 is 4.504950, which files hold as 4.505.
    rows = [(n, n, "A", 5 if n < 51 else 4) for n in range(101)]
    report = analyse(pd.DataFrame(rows, columns=["subject", "item", "system", "answer"]), "rating")
    assert report.frame("scores")["mean"][0] == 4.505
    assert b"4.51" not in report.as_markdown() and report.table("scores").for_print().rows[0][2] == "4.50"


def test_a_fit_that_does_not_converge_is_said_and_nothing_takes_its_place(monkeypatch):
    monkeypatch.setattr("annotation.stats.mixed.reml.MOST_ROUNDS", 1)
    for kind in ("rating", "pairwise"):
        report = analyse(simulated(kind, sd=1), kind)
        scores, pairs = report.frame("scores"), report.frame("pairs")
        assert not any(column.startswith("adjusted") for column in scores) and scores.group.isna().all()
        assert pairs.p.isna().all() and set(pairs.note) == {"the mixed model did not converge"}
        for text in (report.summary[0], report.methods):
            assert "only as observed, because the mixed model did not converge" in text
