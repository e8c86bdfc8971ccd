"""The mixed model, beside other software's."""

import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from annotation.external.analyse import analyse
from annotation.stats.estimates import Sampling
from annotation.stats.mixed.intervals import change_between, quantile, score_interval, t_interval
from benchmarks.lme4 import lmer_tests
from tests.annotation.analysis.made_up import simulated
from tests.services import program, require

LARGE = Sampling(1e9, 1e9, 0)


def crowd(seed, subjects=14, items=24, share=0.4, sd=(6, 4, 3, 3)):
    """Ratings of three systems by subjects who do unequal shares."""
    rng = np.random.default_rng(seed)
    subject, item, system = np.indices((subjects, items, 3)).reshape(3, -1)
    levels = subject, item, 3 * subject + system, 3 * item + system
    effects = sum(rng.normal(0, own, codes.max() + 1)[codes] for own, codes in zip(sd, levels, strict=True))
    answer = np.round(50 - 2 * system + effects + rng.normal(0, 5, len(item)), 1)
    frame = pd.DataFrame({"subject": subject, "item": item, "system": system, "answer": answer})
    return frame[rng.random(len(frame)) < share * rng.uniform(0.3, 1.7, subjects)[subject]]


def statistics(frame, kind="rating", **options):
    return analyse(frame, kind, **options).results[0].statistics


def plain_test(found):
    """Return the first pair's estimate, standard error and degrees of freedom, before any widening."""
    contrast = found.model.system_contrast({0: 1, 1: -1}, "random")
    variance = contrast.design_effect * contrast.groups.pooled * (1 / contrast.sizes).sum()
    span = np.ptp(found.scale)
    return span * contrast.weights @ contrast.means, span * variance**0.5, contrast.sampling.degrees


def test_the_estimate_and_its_error_are_those_of_statsmodels():
    frame = crowd(0, 8, 12, 0.6).assign(everyone=1, system=lambda f: f.system.astype(str))
    random = {
        name: f"0 + C({name.replace(':', '):C(')})"
        for name in ("subject", "item", "subject:system", "item:system")
    }
    theirs = smf.mixedlm("answer ~ system", frame, groups="everyone", vc_formula=random).fit(method="bfgs")
    value, error, _ = plain_test(statistics(frame))
    assert value == pytest.approx(-theirs.fe_params["system[T.1]"], abs=1e-3)
    assert error == pytest.approx(theirs.bse_fe["system[T.1]"], rel=0.01)


@pytest.mark.slow
def test_estimates_errors_and_degrees_of_freedom_are_lme4s():
    found = subprocess.run([program("Rscript"), "-e", "library(lmerTest)"], capture_output=True)
    require(found.returncode == 0, "R's lmerTest, as in Debian's r-cran-lmertest")
    spreads = [(6, 4, 3, 3), (6, 4, 0, 0), (0, 0, 0, 3), (12, 1, 1, 0)]
    frames = [crowd(seed, sd=spreads[seed % 4]) for seed in range(12)]
    theirs = lmer_tests([frame.assign(score=frame.answer, condition=0) for frame in frames], "scores")
    for frame, (estimate, error, degrees, _) in zip(frames, theirs, strict=True):
        own = statistics(frame, ends=(0, 100))
        value, own_error, own_degrees = plain_test(own)
        assert (value, own_error) == pytest.approx((estimate, error), abs=2e-3)
        assert own.pairs["0", "1"].estimate.value == pytest.approx(estimate, abs=2e-3)
        assert min(own_degrees, 60) == pytest.approx(min(degrees, 60), rel=0.15)
    rankings = [
        simulated("ranking", 10, 30, sd=1, seed=seed).sample(frac=1, random_state=0) for seed in range(4)
    ]
    rankings = [
        frame[frame.item.str[1:].astype(int) < 3 + 3 * frame.subject.str[1:].astype(int)]
        for frame in rankings
    ]
    ranks = [frame.pivot(index=["subject", "item"], columns="system", values="answer") for frame in rankings]
    wins = [own.assign(score=1 * (own.A < own.B), condition=0).reset_index() for own in ranks]
    ours = [statistics(frame, "ranking").pairs["A", "B"].estimate.value for frame in rankings]
    assert ours == pytest.approx(50 + 100 * lmer_tests(wins, "meetings")[:, 0], abs=0.01)


@pytest.mark.parametrize("raters", ["random", "fixed"])
@pytest.mark.parametrize("kind", ["rating", "pairwise"])
def test_a_large_crowds_iterative_solution_is_the_exact_one(kind, raters, monkeypatch):
    frame = crowd(1, 60, 150, 0.15) if kind == "rating" else simulated(kind, 45, 40, sd=1)

    def ends(data):
        found = statistics(data, kind, raters=raters)
        first = next(iter(found.pairs.values())).estimate
        model = found.model if kind == "rating" else found.strength_model
        return model.fit.equations.is_exact, first.value, first.high - first.low

    exact = ends(frame)
    monkeypatch.setattr("annotation.stats.mixed.equations.MOST_EXACT_WORK", 0)
    rough, shuffled = ends(frame), ends(frame.sample(frac=1, random_state=0))
    assert (exact[0], rough[0]) == (True, False)
    assert rough[1] == pytest.approx(exact[1], abs=exact[2] / 200) and rough[2] == pytest.approx(
        exact[2], 0.02
    )
    assert shuffled == pytest.approx(rough, 2e-3)


@pytest.mark.parametrize("count", [0, 3, 40])
def test_one_rate_gets_wilsons_interval(count):
    ours = score_interval([count / 40], [40], [1], LARGE, 0.5)
    assert (ours.low, ours.high) == pytest.approx(proportion_confint(count, 40, method="wilson"), abs=1e-6)


@pytest.mark.parametrize("counts", [(9, 10, 323, 400), (30, 50, 20, 60), (1, 30, 2, 15)])
def test_two_rates_get_the_score_interval_of_their_difference(counts):
    ours = score_interval(np.divide(counts[::2], counts[1::2]), counts[1::2], [1, -1], LARGE, 0)
    pooled = sum(counts[::2]) / sum(counts[1::2])
    z = ours.value / (pooled * (1 - pooled) * (1 / counts[1] + 1 / counts[3])) ** 0.5
    assert ours.p == pytest.approx(t_interval(z, 1, LARGE).p, abs=1e-6)
    theirs = confint_proportions_2indep(*counts, method="newcomb")
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=0.03)


@pytest.mark.parametrize(("overlap", "variance"), [(0, 2), (1, 0.5)])
def test_what_shared_items_add_to_two_runs_cancels_in_their_change(overlap, variance):
    first, second = (t_interval(value, 1, Sampling(1e9, 1e9, 0.75)) for value in (1, 4))
    change, reach = change_between(first, second, overlap), quantile(LARGE) * variance**0.5
    assert (change.low, change.value, change.high) == pytest.approx((3 - reach, 3, 3 + reach))
