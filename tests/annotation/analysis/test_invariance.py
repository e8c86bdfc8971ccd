"""No conclusion depends on names, on the order of rows, on a scale's direction, or on a pair's sides."""

import re

import pytest

from annotation.external.analyse import analyse
from annotation.stats.estimates import LeftOut
from tests.annotation.analysis.uneven import ragged

KINDS = ["ranking", "pairwise", "classification", "rating", "label"]
SEEDS = range(8)
RENAMED = dict(zip("ABCDE", "ZYXWV", strict=True))


def conclusions(frame, kind, options, names=None, sign=1):
    """Return each pair's lead, interval and p, and the agreement, under the systems' first names."""
    statistics, found = analyse(frame, kind, **options).results[0].statistics, {}
    old = {new: name for name, new in (names or {}).items()}
    for pair, one in statistics.pairs.items():
        first, second = (old.get(name, name) for name in pair)
        turned = sign * (1 if first < second else -1)
        lead = one.estimate.scaled(turned, -turned * statistics.no_difference)
        numbers = {
            "tested": one.p_holm is not None,
            "value": lead.value,
            "low": lead.low,
            "high": lead.high,
            "p": one.p_holm,
        }
        found |= {(*sorted([first, second]), name): number for name, number in numbers.items()}
    try:
        found["alpha"] = next(iter(statistics.reliability().values()))().value
        found |= {("agreement", subject): r for subject, (_, r) in statistics.agreement.items()}
    except LeftOut:
        pass
    return {key: number for key, number in found.items() if number is not None}


def assert_same(first, second):
    assert first == pytest.approx(second, rel=2e-3, abs=2e-3)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_renaming_systems_and_shuffling_rows_changes_nothing(kind, seed):
    frame, options = ragged(kind, seed, 60)
    columns = [column for column in frame if column.startswith("system")]
    other = frame.sample(frac=1, random_state=seed).replace(dict.fromkeys(columns, RENAMED))
    assert_same(conclusions(frame, kind, options), conclusions(other, kind, options, RENAMED))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("change", "sign"), [(lambda x: 6 - x, -1), (lambda x: x - 3, 1), (lambda x: x + 1, 1)]
)
def test_a_scale_may_be_reversed_or_shifted_whether_or_not_its_ends_are_named(seed, change, sign):
    frame, options = ragged("rating", seed, 60)
    other, raters = frame.assign(answer=change(frame.answer)), {"raters": options["raters"]}
    assert_same(conclusions(frame, "rating", options), conclusions(other, "rating", raters, sign=sign))


@pytest.mark.parametrize("seed", SEEDS)
def test_ranking_from_the_worst_up_reverses_every_conclusion(seed):
    frame, options = ragged("ranking", seed, 60)
    other = frame.assign(answer=frame.groupby("trial").answer.rank(method="min", ascending=False))
    assert_same(conclusions(frame, "ranking", options), conclusions(other, "ranking", options, sign=-1))


@pytest.mark.parametrize("seed", SEEDS)
def test_swapping_the_sides_of_some_pairs_changes_nothing(seed):
    frame, options = ragged("pairwise", seed, 60)
    swapped = frame.assign(
        system_a=frame.system_b,
        system_b=frame.system_a,
        answer=frame.answer.replace({"left": "right", "right": "left"}),
    )
    other = frame.where(frame.trial % 3 > 0, swapped, axis=0)
    assert_same(conclusions(frame, "pairwise", options), conclusions(other, "pairwise", options))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_any_data_give_a_whole_report_whose_tests_agree_with_its_intervals(kind, seed):
    frame, options = ragged(kind, seed + 100)
    if kind == "label":
        frame.loc[0, "answer"] = "right"
    report = analyse(frame, kind, **options)
    assert not re.search(b"NaN|Infinity|converge", report.as_json())
    statistics = report.results[0].statistics
    for found in (one.estimate for one in statistics.pairs.values()) if len(statistics.judged) > 1 else []:
        assert (found.p is None) == (found.low is None) == bool(found.why)
        if found.p is not None:
            assert found.low <= found.value <= found.high and found.low < found.high
            assert (found.p < 0.05) != (found.low <= statistics.no_difference <= found.high)
