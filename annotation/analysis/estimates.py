"""Intervals and tests that allow for subjects and items. Every statistic is a `share` or a `contrast`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy  # loads each part on first use, so commands start quickly

from annotation.analysis.crossed import NOTHING, Floats, GroupMeans, Integers, Uncertainty, combined, summed

ALPHA = 0.05
MOST_ROOM = 2
ROUNDS = 12  # in which the ends of a share's interval settle


@dataclass(frozen=True)
class Observations:
    subjects: Integers
    items: Integers
    conditions: Integers
    scores: Floats  # (observations, columns)

    def __len__(self) -> int:
        return len(self.scores)

    def where(self, chosen: Any) -> Self:
        return type(self)(*(values[chosen] for values in vars(self).values()))


@dataclass(frozen=True)
class Estimate:
    """What the data can't give is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None

    def around(self, value: float) -> Self:
        """The same interval about another value, and no test."""
        return replace(self.scaled(1, value - (self.value or 0)), p=None)

    def mapped(self, rising: Callable[[float], float]) -> Self:
        value, low, high = (None if n is None else rising(n) for n in (self.value, self.low, self.high))
        return replace(self, value=value, low=low, high=high)

    def scaled(self, factor: float, start: float = 0) -> Self:
        found = self.mapped(lambda value: start + factor * value)
        return found if factor > 0 else replace(found, low=found.high, high=found.low)


def share(found: Observations, against: float | None = None, alpha: float = ALPHA) -> list[Estimate]:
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

    ends, quantile = np.array([mean, mean]), scipy.special.stdtrit(degrees, 1 - alpha / 2)
    for _ in range(ROUNDS):
        reach = _reach(doubt_at(ends), quantile, alpha) ** 2
        half = np.sqrt(reach * mean * (1 - mean) + reach**2 / 4)
        ends = (mean + reach / 2 + half * [[-1], [1]]) / (1 + reach)
    p = (
        []
        if against is None
        else [_p((mean - against) / np.sqrt(against * (1 - against)), doubt_at(against))]
    )
    return _by_column(mean, np.clip(ends[0], 0, mean), np.clip(ends[1], mean, 1), *p)


def contrast(sides: Sequence[Observations], weights: Sequence[float], alpha: float = ALPHA) -> list[Estimate]:
    """For each column, the weighted sum of the sides' mean scores from 0 to 1, tested against 0."""
    lowest, highest = (sum(weight for weight in weights if weight * sign > 0) for sign in (-1, 1))
    return [
        one
        if one.low is None or one.high is None
        else replace(one, low=max(one.low, lowest), high=min(one.high, highest))
        for one in unbounded(sides, weights, alpha)
    ]


def unbounded(
    sides: Sequence[Observations], weights: Sequence[float], alpha: float = ALPHA
) -> list[Estimate]:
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
    reach = _reach(doubt, scipy.special.stdtrit(doubt.degrees, 1 - alpha / 2), alpha)
    return _by_column(value, value - reach, value + reach, _p(value, doubt))


def levelled(sides: Sequence[Observations], weights: Sequence[float]) -> list[Observations]:
    """Without each subject's own level, as far as that cancels in the contrast, which keeps its value.

    Subjects who use a scale very differently would else make the items' part of the variance a blur.
    """
    size = max(side.subjects.max(initial=0) for side in sides) + 1
    counts = np.array([np.bincount(side.subjects, minlength=size) for side in sides])
    levels = (
        sum(summed(side.subjects, side.scores, size) for side in sides)
        / np.maximum(counts.sum(0), 1)[:, None]
    )
    loads = counts * (np.array(weights) / np.maximum(counts.sum(1), 1))[:, None]
    plus, minus = np.maximum(loads, 0).sum(0), np.maximum(-loads, 0).sum(0)
    parts = [
        np.minimum(plus, minus) / np.maximum(plus if weight > 0 else minus, NOTHING) for weight in weights
    ]
    return [
        replace(side, scores=side.scores - (part[:, None] * levels)[side.subjects])
        for side, part in zip(sides, parts, strict=True)
    ]


def group_means(sides: Sequence[Observations]) -> tuple[GroupMeans, Integers] | None:
    """With each group's side. Conditions are fixed, so each is a group, unless one has too little data."""
    side = np.repeat(np.arange(len(sides)), [len(one) for one in sides])
    subjects, items, conditions, scores = map(
        np.concatenate, zip(*(vars(s).values() for s in sides), strict=True)
    )
    for groups in (combined(side, conditions), side):
        means = GroupMeans(subjects, items, groups, scores)
        if means.show_variation:
            return means, side[np.unique(groups, return_index=True)[1]]
    return None


def _uncertainty(sides: Sequence[Observations], weights: Sequence[float]) -> Uncertainty | None:
    if (found := group_means(sides)) is None:
        return None
    means, side = found
    return means.uncertainty((np.array(weights) / [len(one) for one in sides])[side] * means.sizes)


def _reach(doubt: Uncertainty, quantile: Floats, alpha: float) -> Floats:
    """Half the interval: never less than if the trials were independent, which few subjects may suggest."""
    crossed = quantile * np.sqrt(doubt.variance)
    return np.maximum(crossed, scipy.special.ndtri(1 - alpha / 2) * np.sqrt(np.maximum(doubt.independent, 0)))


def _p(gap: Floats, doubt: Uncertainty) -> Floats:
    """Two-sided, and under alpha exactly when the gap passes `_reach`."""
    crossed = scipy.special.stdtr(doubt.degrees, -abs(gap) / np.sqrt(doubt.variance))
    return 2 * np.maximum(
        crossed, scipy.special.ndtr(-abs(gap) / np.sqrt(np.maximum(doubt.independent, NOTHING**2)))
    )


def _by_column(*parts: Floats) -> list[Estimate]:
    return [Estimate(*column) for column in np.array(parts).T.tolist()]
