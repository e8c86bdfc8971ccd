"""Intervals for plain means, such as the percentages, from variances clustered by subject and by item.

A plain mean says what was observed. Systems are compared by the mixed model, and never by these.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy  # loads each part on first use, so commands start quickly

from annotation.stats.clustered import NOTHING, Floats, GroupMeans, Uncertainty, combined
from annotation.stats.estimates import ALPHA, Estimate, Observations

MOST_ROOM = 2
ROUNDS = 12  # in which the ends of a share's interval settle


def share(found: Observations) -> list[Estimate]:
    """For each column, the mean of scores from 0 to 1, with Wilson's interval for the effective sample."""
    if not len(found):
        return [Estimate()] * found.scores.shape[1]
    mean, doubt = found.scores.mean(0), _uncertainty([found], [1])
    if doubt is None:
        return [Estimate(value) for value in mean.tolist()]
    # Variances become 1 / the effective number of judgements. Unanimous ones show none, and count in full.
    unanimous, binomial = mean * (1 - mean) < NOTHING, np.maximum(mean * (1 - mean), NOTHING)
    variance = np.where(unanimous, 1 / len(found), np.maximum(doubt.variance, len(found) ** -2.0) / binomial)
    degrees, independent = doubt.degrees, doubt.independent / binomial
    # What subjects and items add. With few of them, some is assumed even if none shows.
    excess = np.maximum(variance - independent, np.maximum(variance, independent) / (2 * degrees))

    def doubt_at(rate: Any) -> Uncertainty:
        # Near 0 and 1, subjects and items have less room to differ than at a rate nearer a half.
        room = np.clip(rate * (1 - rate) / binomial, 1, MOST_ROOM)
        return Uncertainty(variance + excess * (room - 1), degrees, independent)

    ends, quantile = np.array([mean, mean]), scipy.special.stdtrit(degrees, 1 - ALPHA / 2)
    for _ in range(ROUNDS):
        reach = _reach(doubt_at(ends), quantile) ** 2
        half = np.sqrt(reach * mean * (1 - mean) + reach**2 / 4)
        ends = (mean + reach / 2 + half * [[-1], [1]]) / (1 + reach)
    return _by_column(mean, np.clip(ends[0], 0, mean), np.clip(ends[1], mean, 1))


def contrast(sides: Sequence[Observations], weights: Sequence[float]) -> list[Estimate]:
    """For each column, the weighted sum of the sides' mean scores from 0 to 1, tested against 0."""
    lowest, highest = (sum(weight for weight in weights if weight * sign > 0) for sign in (-1, 1))
    return [
        one
        if one.low is None or one.high is None
        else replace(one, low=max(one.low, lowest), high=min(one.high, highest))
        for one in unbounded(sides, weights)
    ]


def unbounded(sides: Sequence[Observations], weights: Sequence[float]) -> list[Estimate]:
    """A `contrast` of any scores, as for the linear part of a statistic that is not a mean."""
    if not all(map(len, sides)):
        return [Estimate()] * sides[0].scores.shape[1]
    value = np.array(weights) @ np.array([side.scores.mean(0) for side in sides])
    doubt = _uncertainty(sides, weights)
    if doubt is None:
        return [Estimate(one) for one in value.tolist()]
    # The parts of the variance may cancel. And where no score varies, one a side could still have differed.
    unanimous = sum((weight / len(side)) ** 2 for side, weight in zip(sides, weights, strict=True))
    least = np.where(
        doubt.independent > NOTHING * unanimous, doubt.independent / min(map(len, sides)), unanimous
    )
    doubt = replace(doubt, variance=np.maximum(doubt.variance, least))
    reach = _reach(doubt, scipy.special.stdtrit(doubt.degrees, 1 - ALPHA / 2))
    return _by_column(value, value - reach, value + reach, _p(value, doubt))


def _uncertainty(sides: Sequence[Observations], weights: Sequence[float]) -> Uncertainty | None:
    """Conditions are fixed, so each is a group of its own, unless one has too little data."""
    side = np.repeat(np.arange(len(sides)), [len(one) for one in sides])
    subjects, items, conditions, scores = map(
        np.concatenate, zip(*(vars(s).values() for s in sides), strict=True)
    )
    each = np.array(weights) / [len(one) for one in sides]
    for groups in (combined(side, conditions), side):
        means = GroupMeans(subjects, items, groups, scores)
        if means.show_variation:
            return means.uncertainty(each[side[np.unique(groups, return_index=True)[1]]] * means.sizes)
    return None


def _reach(doubt: Uncertainty, quantile: Floats) -> Floats:
    """Half the interval: never less than if the trials were independent, which few subjects may suggest."""
    crossed = quantile * np.sqrt(doubt.variance)
    return np.maximum(crossed, scipy.special.ndtri(1 - ALPHA / 2) * np.sqrt(np.maximum(doubt.independent, 0)))


def _p(gap: Floats, doubt: Uncertainty) -> Floats:
    """Two-sided, and under alpha exactly when the gap passes `_reach`."""
    crossed = scipy.special.stdtr(doubt.degrees, -abs(gap) / np.sqrt(doubt.variance))
    return 2 * np.maximum(
        crossed, scipy.special.ndtr(-abs(gap) / np.sqrt(np.maximum(doubt.independent, NOTHING**2)))
    )


def _by_column(*parts: Floats) -> list[Estimate]:
    return [Estimate(*column) for column in np.array(parts).T.tolist()]
