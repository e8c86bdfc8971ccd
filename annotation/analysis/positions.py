"""Whether a text's place on the page changed its score."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from annotation.analysis.estimates import Estimate, contrast
from annotation.analysis.measures import LeftOut, Measure

if TYPE_CHECKING:
    from annotation.analysis.statistics import TaskStatistics


def position_statistics(of: "TaskStatistics") -> dict[Measure, Callable[[], Estimate]]:
    positions = list(range(1, of.judgements.position.max(initial=0) + 1))
    meaning = f"Position bias is a system's {of.measure.words} when shown first, minus that when shown last."
    bias = replace(of.measure.gaps, name="position_bias", words="position bias", note=meaning)
    found: dict[Measure, Callable[[], Estimate]] = {bias: partial(_bias, of, len(positions))}
    for position in positions if len(positions) > 1 and (systems := _shown_in(of, positions)) else []:
        name, words = f"{of.measure.name}_at_{position}", f"{of.measure.words} at position {position}"
        found[replace(of.measure, name=name, words=words)] = partial(_mean_at, of, systems, position)
    return found


def _shown_in(of: "TaskStatistics", positions: list[int]) -> list[str]:
    return [
        system for system, rows in of.rows.items() if np.isin(positions, of.judgements.position[rows]).all()
    ]


def _bias(of: "TaskStatistics", last: int) -> Estimate:
    if not len(of.judgements):
        raise LeftOut("there are no judgements")
    if last < 2:
        raise LeftOut("a trial shows one text" if last else "the display positions are not known")
    if not (systems := _shown_in(of, [1, last])):
        raise LeftOut("no system was shown both first and last")
    return _weighted(of, systems, {1: 1, last: -1})


def _mean_at(of: "TaskStatistics", systems: list[str], position: int) -> Estimate:
    return replace(_weighted(of, systems, {position: 1}), p=None)


def _weighted(of: "TaskStatistics", systems: list[str], weights: dict[int, int]) -> Estimate:
    """Each system weighs the same, so that a strong one that often stands first is no bias."""
    of.require_comparable()
    sides, shares = [], []
    for system in systems:
        found = of.observed(system)
        found = replace(found, conditions=0 * found.conditions)
        sides += [found.where(of.judgements.position[of.rows[system]] == place) for place in weights]
        shares += [weight / len(systems) for weight in weights.values()]
    worst, best = of.scale
    return contrast(of.for_contrast(sides, shares), shares)[0].scaled(
        best - worst, worst * sum(weights.values())
    )
