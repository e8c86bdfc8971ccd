from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.proportion import proportion_confint

from annotation.stats.estimates import Estimate
from annotation.stats.judgements import Observations
from annotation.stats.observed import mean_contrast, observed_rates, rate_contrast


def crossed(scores):
    """From a (subjects, items) array."""
    subjects, items = np.indices(scores.shape).reshape(2, -1)
    return Observations(subjects, items, 0 * items, scores.reshape(-1, 1) * 1.0)


def selected(found, rows):
    return Observations(*(column[rows] for column in astuple(found)))


def test_a_full_design_has_the_variance_and_degrees_of_the_analysis_of_variance():
    rng = np.random.default_rng(0)
    found = crossed(rng.normal(size=(6, 1)) + rng.normal(size=20) + rng.normal(size=(6, 20)))
    frame = pd.DataFrame({"s": found.subjects, "i": found.items, "y": found.scores[:, 0]})
    squares = anova_lm(smf.ols("y ~ C(s) + C(i)", frame).fit())
    variance = squares.mean_sq @ [1, 1, -1]
    degrees = variance**2 / (squares.mean_sq**2 / squares.df).sum()
    [ours] = mean_contrast([found], [1])
    assert ours.high - ours.value == pytest.approx(
        stats.t.ppf(0.975, degrees) * (variance / 120) ** 0.5, 2e-3
    )
    model = smf.mixedlm(
        "y ~ 1", frame.assign(all=1), groups="all", vc_formula={"s": "0 + C(s)", "i": "0 + C(i)"}
    )
    assert (ours.high - ours.value) / stats.t.ppf(0.975, degrees) == pytest.approx(
        model.fit().bse_fe.iloc[0], 0.01
    )


def test_a_factor_between_subjects_gets_the_test_on_the_subjects_means():
    rng = np.random.default_rng(1)
    scores = rng.normal(0, 3, (8, 1)) + rng.normal(size=(8, 2000))
    found = crossed(scores)
    [ours] = mean_contrast(
        [selected(found, found.subjects < 4), selected(found, found.subjects >= 4)], [1, -1]
    )
    assert ours.p == pytest.approx(stats.ttest_ind(scores[:4].mean(1), scores[4:].mean(1)).pvalue, 2e-3)


def test_judgements_that_share_nothing_get_wilsons_interval():
    each = np.arange(2000)
    [ours] = observed_rates(Observations(each, each, 0 * each, (each < 600)[:, None] * 1.0))
    assert (ours.low, ours.high) == pytest.approx(proportion_confint(600, 2000, method="wilson"), abs=1e-4)


def test_subjects_who_disagree_widen_the_interval_however_many_items_they_judge():
    [few], [many] = (
        observed_rates(crossed(np.arange(6)[:, None] % 2 + np.zeros(items))) for items in (10, 1000)
    )
    assert (few.low, few.high) == pytest.approx((many.low, many.high), abs=0.01)
    assert many.low < 0.15 and many.high > 0.85


def test_unanimous_answers_have_an_interval_with_width():
    [none], [every] = (observed_rates(crossed(np.full((3, 100), score))) for score in (0, 1))
    assert (none.low, every.high) == (0, 1)
    assert (
        none.high == pytest.approx(1 - every.low)
        and proportion_confint(0, 300, method="beta")[1] < none.high < 0.15
    )


@pytest.mark.parametrize("shape", [(1, 50), (50, 1)])
def test_one_subject_or_one_item_gives_no_interval(shape):
    assert observed_rates(crossed(np.arange(50).reshape(shape) % 2)) == [Estimate(0.5)]


def test_a_handful_of_unanimous_answers_shows_no_difference():
    found = crossed(np.array([[1, 1, 0, 0], [1, 1, 0, 0]]))
    [ours] = rate_contrast([selected(found, found.items < 2), selected(found, found.items >= 2)], [1, -1])
    assert (ours.value, ours.high, ours.p > 0.05) == (1, 1, True)


@settings(max_examples=80)
@given(
    st.lists(st.tuples(*[st.integers(0, 4)] * 2, st.integers(0, 1), st.sampled_from([0, 0.5, 1])), min_size=1)
)
def test_any_share_lies_in_its_interval(rows):
    subjects, items, conditions, scores = map(np.array, zip(*rows, strict=True))
    [ours] = observed_rates(Observations(subjects, items, conditions, scores[:, None] * 1.0))
    assert ours.value == pytest.approx(scores.mean())
    if ours.low is not None:
        assert 0 <= ours.low <= ours.value <= ours.high <= 1 and ours.low < ours.high


@pytest.mark.parametrize("subjects", [3, 12])
def test_intervals_cover_where_binomial_ones_do_not(subjects):
    rng, shape = np.random.default_rng(2), (subjects, 100, 600)
    appeal = rng.normal(size=(subjects, 1, 600)) + rng.normal(size=shape[1:]) + rng.logistic(size=shape)
    who = np.indices(shape[:2]).reshape(2, -1)
    found = observed_rates(Observations(*who, 0 * who[0], (appeal > 0).reshape(-1, 600) * 1.0))
    assert 0.91 < np.mean([one.low <= 0.5 <= one.high for one in found]) < 0.98
    low, high = proportion_confint((appeal > 0).sum((0, 1)), subjects * 100)
    assert np.mean((low <= 0.5) & (high >= 0.5)) < 0.5
