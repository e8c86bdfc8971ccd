"""Whether a text's place on the page changed its score."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from annotation.stats.clustered import NOTHING, Floats, Integers, combined, summed
from annotation.stats.estimates import Estimate, Observations
from annotation.stats.measures import LeftOut, Measure
from annotation.stats.observed import contrast

if TYPE_CHECKING:
    from annotation.tasks.base.statistics import TaskStatistics


def position_statistics(of: "TaskStatistics") -> dict[Measure, Callable[[], Estimate]]:
    positions = list(range(1, of.judgements.position.max(initial=0) + 1))
    meaning = f"Position bias is a system's {of.measure.words} when shown first, minus that when shown last."
    bias = replace(of.measure.gaps, name="position_bias", words="position bias", note=meaning)
    found: dict[Measure, Callable[[], Estimate]] = {bias: partial(_bias, of, len(positions))}
    if len(positions) > 1 and _evening_weights(of, positions).any():
        for position in positions:
            name, words = f"{of.measure.name}_at_{position}", f"{of.measure.words} at position {position}"
            found[replace(of.measure, name=name, words=words)] = partial(_mean_at, of, positions, position)
    return found


def _bias(of: "TaskStatistics", last: int) -> Estimate:
    if not len(of.judgements):
        raise LeftOut("there are no judgements")
    if last < 2:
        raise LeftOut("a trial shows one text" if last else "the display positions are not known")
    weights = _evening_weights(of, [1, last])
    if not weights.any():
        raise LeftOut("no system was shown both first and last among the same rivals")
    return _weighted(of, weights, {1: 1, last: -1})


def _mean_at(of: "TaskStatistics", positions: list[int], position: int) -> Estimate:
    return replace(_weighted(of, _evening_weights(of, positions), {position: 1}), p=None)


def _line_ups(of: "TaskStatistics") -> Integers:
    """A number for each system among each set of rivals."""
    trial, system = of.judgements.trial, of.judgements.system.codes
    company = np.unique(np.bincount(trial, 2.0**system), return_inverse=True)[1]
    return combined(system, company[trial])


def _evening_weights(of: "TaskStatistics", positions: Sequence[int]) -> Floats:
    """For each judgement. They give a line-up the same weight in each position, or none if it misses one.

    Else a strong system that often stands first, or stands first against weak ones, would read as a bias.
    """
    line_up, position = _line_ups(of), of.judgements.position
    counts = np.array([np.bincount(line_up, position == place) for place in positions])
    common = counts.min(0)
    weights = np.zeros(len(line_up))
    for place, own in zip(positions, counts, strict=True):
        weights[position == place] = (common / np.maximum(own, 1))[line_up[position == place]]
    return weights


def _weighted(of: "TaskStatistics", weights: Floats, signs: dict[int, int]) -> Estimate:
    of.require_comparable()
    system = of.judgements.system.codes
    # Around each system's own mean, so that the differences between systems add nothing to the doubt.
    usual = (np.bincount(system, of.scores) / np.maximum(np.bincount(system), 1))[system]
    sides = []
    for position in signs:
        rows = np.flatnonzero((of.judgements.position == position) & (weights > 0))
        own = weights[rows] / weights[rows].mean()
        found = of.judgements.scored(own * (of.scores - usual)[rows] + (own * usual[rows]).mean(), rows)
        sides.append(replace(found, conditions=0 * found.conditions))
    worst, best = of.scale
    shares: list[float] = [*signs.values()]
    sides = [*map(of.as_sampled, _levelled(sides, shares) if of.graded else sides)]
    return contrast(sides, shares)[0].scaled(best - worst, worst * sum(shares))


def _levelled(sides: Sequence[Observations], weights: Sequence[float]) -> list[Observations]:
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
