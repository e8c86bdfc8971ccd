"""This module gives intervals to plain means, such as percentages, clustered by subject and by item.

A plain mean says what was observed. Systems are compared by the mixed model, and never by these.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy  # loads each part on first use, so commands start quickly

from annotation.stats.arrays import EPSILON, Floats, first_rows, interaction
from annotation.stats.clustered import GroupMeans, Uncertainty
from annotation.stats.estimates import ALPHA, Estimate
from annotation.stats.judgements import Observations

MAX_VARIANCE_RATIO = 2  # of the binomial variance at an interval's end to that at its estimate
ROUNDS = 12  # in which the ends of a share's interval settle


def observed_rates(observations: Observations) -> list[Estimate]:
    """Estimate each column's mean score from 0 to 1, with Wilson's interval for the effective sample size."""
    if not (size := len(observations)):
        return [Estimate()] * observations.scores.shape[1]
    mean, uncertainty = observations.scores.mean(0), _uncertainty([observations], [1])
    if uncertainty is None:
        return _by_column(mean)
    # Variances become 1 / the effective number of judgements. Unanimous ones show none, and count in full.
    unanimous, binomial = mean * (1 - mean) < EPSILON, np.maximum(mean * (1 - mean), EPSILON)
    variance = np.where(unanimous, 1 / size, np.maximum(uncertainty.variance, size**-2.0) / binomial)
    degrees, independent = uncertainty.degrees, uncertainty.independent / binomial
    # What subjects and items add. With few of them, some is assumed even if none shows.
    excess = np.maximum(variance - independent, np.maximum(variance, independent) / (2 * degrees))
    ends = np.array([mean, mean])
    for _ in range(ROUNDS):
        # Near 0 and 1, subjects and items have less room to differ than at a rate nearer a half.
        ratio = np.clip(ends * (1 - ends) / binomial, 1, MAX_VARIANCE_RATIO)
        squared = _margin(Uncertainty(variance + excess * (ratio - 1), degrees, independent)) ** 2
        half = np.sqrt(squared * mean * (1 - mean) + squared**2 / 4)
        ends = (mean + squared / 2 + half * [[-1], [1]]) / (1 + squared)
    return _by_column(mean, np.clip(ends[0], 0, mean), np.clip(ends[1], mean, 1))


def rate_contrast(sides: Sequence[Observations], weights: Sequence[float]) -> list[Estimate]:
    """Estimate a weighted sum of the sides' mean scores from 0 to 1 for each column, and test it.

    The test is against 0, and the interval stays within the values that the sum can take.
    """
    lowest, highest = (sum(weight for weight in weights if weight * sign > 0) for sign in (-1, 1))
    return [
        estimate
        if estimate.low is None or estimate.high is None
        else replace(estimate, low=max(estimate.low, lowest), high=min(estimate.high, highest))
        for estimate in mean_contrast(sides, weights)
    ]


def mean_contrast(sides: Sequence[Observations], weights: Sequence[float]) -> list[Estimate]:
    """Estimate a `contrast` of scores that have no bounds, such as the linear part of another statistic."""
    if not all(map(len, sides)):
        return [Estimate()] * sides[0].scores.shape[1]
    value = np.array(weights) @ np.array([side.scores.mean(0) for side in sides])
    if (uncertainty := _uncertainty(sides, weights)) is None:
        return _by_column(value)
    # The parts of the variance may cancel. And where no score varies, one a side could still have differed.
    unanimous = sum((weight / len(side)) ** 2 for side, weight in zip(sides, weights, strict=True))
    independent = uncertainty.independent
    floor = np.where(independent > EPSILON * unanimous, independent / min(map(len, sides)), unanimous)
    uncertainty = replace(uncertainty, variance=np.maximum(uncertainty.variance, floor))
    margin = _margin(uncertainty)
    return _by_column(value, value - margin, value + margin, _p_value(value, uncertainty))


def _uncertainty(sides: Sequence[Observations], weights: Sequence[float]) -> Uncertainty | None:
    """Return the clustered variance of the weighted sum of the sides' means, if the data give one.

    Conditions are fixed, so each is a stratum of its own, unless one has too little data.
    """
    sizes = list(map(len, sides))
    side = np.repeat(np.arange(len(sides)), sizes)
    columns = zip(*((s.subjects, s.items, s.conditions, s.scores) for s in sides), strict=True)
    subjects, items, conditions, scores = map(np.concatenate, columns)
    for strata in (interaction(side, conditions), side):
        means = GroupMeans(subjects, items, strata, scores)
        if means.has_estimable_variance:
            return means.uncertainty(np.divide(weights, sizes)[side[first_rows(strata)]] * means.sizes)
    return None


def _margin(uncertainty: Uncertainty) -> Floats:
    """Return the margin of error, never less than that of independent trials, as few subjects may suggest."""
    clustered = scipy.special.stdtrit(uncertainty.degrees, 1 - ALPHA / 2) * np.sqrt(uncertainty.variance)
    independent = scipy.special.ndtri(1 - ALPHA / 2) * np.sqrt(np.maximum(uncertainty.independent, 0))
    return np.maximum(clustered, independent)


def _p_value(value: Floats, uncertainty: Uncertainty) -> Floats:
    """Return the two-sided p-value, which is under alpha exactly when the value passes its margin."""
    clustered = scipy.special.stdtr(uncertainty.degrees, -abs(value) / np.sqrt(uncertainty.variance))
    independent = scipy.special.ndtr(-abs(value) / np.sqrt(np.maximum(uncertainty.independent, EPSILON**2)))
    return 2 * np.maximum(clustered, independent)


def _by_column(*parts: Floats) -> list[Estimate]:
    """Build an estimate for each column, from arrays of values, lower and upper ends, and p-values."""
    return [Estimate(*column) for column in np.array(parts).T.tolist()]
