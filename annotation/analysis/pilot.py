"""A pilot's variances, from how alike its answers are when they share a subject or an item."""

from itertools import combinations

import numpy as np
import scipy

from annotation.analysis.crossed import NOTHING
from annotation.analysis.estimates import group_means
from annotation.analysis.measures import LeftOut
from annotation.analysis.power import NOISE
from annotation.analysis.statistics import TOO_FEW, TaskStatistics

MOST_SHARED = 0.9  # of the variance, for subjects and items together


def variances_in(pilot: TaskStatistics) -> dict[str, float]:
    """Fields of `Assumptions`. One that the pilot's design can't show is missing."""
    pilot.require_comparable()
    if pilot.side_by_side:
        samples = [pilot.pair_sides(*pair) for pair in combinations(pilot.ordered, 2)]
    else:
        samples = [[pilot.observed(system) for system in pilot.ordered]]
    # By level, and for one system or two: summed covariances, the most they could be, and their number.
    sums = {(level, same): np.zeros(3) for level in ("subject", "item") for same in (True, False)}
    for means, side in filter(None, (group_means(sides) for sides in samples if all(map(len, sides)))):
        spread = np.sqrt(means.cells.products[0].diagonal() * means.sizes)
        for (level, same), total in sums.items():
            clusters = means.subjects if level == "subject" else means.items
            number = np.outer(means.sizes, means.sizes) * ((side[:, None] == side) == same)
            overlap = clusters.overlap - means.cells.overlap
            products = clusters.products[0] - means.cells.products[0] + overlap * means.covariance[0]
            total += [
                (number * part).sum() for part in (products, overlap * np.outer(spread, spread), overlap)
            ]
    alike = {
        key: (_plain if pilot.graded else _latent)(*total)
        for key, total in sums.items()
        if total[1] > NOTHING
    }
    if not alike:
        raise LeftOut(f"the pilot shows no variation: {TOO_FEW}, and answers that differ")
    shared = sum(max(alike.get((level, same), 0) for same in (True, False)) for level in ("subject", "item"))
    whole, found = NOISE**2 / (1 - min(shared, MOST_SHARED)), {}
    for level in ("subject", "item"):
        within, across = alike.get((level, True)), alike.get((level, False))
        if across is not None:
            found[f"{level}_sd"] = (across * whole) ** 0.5
        if within is not None:
            own = within / 2 if pilot.side_by_side else max(within - (across or 0), 0)
            found[f"{level}_by_system_sd"] = (own * whole) ** 0.5
    if not (pilot.side_by_side or pilot.graded):
        found["rate"] = float(np.clip(100 * pilot.scores.mean(), 1, 99))
    return {name: round(value, 2) for name, value in found.items()}


def _plain(covariance: float, perfect: float, number: float) -> float:
    return float(np.clip(covariance / perfect, 0, 1))


def _latent(covariance: float, perfect: float, number: float) -> float:
    """The correlation of normal variables that makes yes-or-no answers so alike: the tetrachoric one."""
    variance = min(perfect / number, 0.25)
    bar, latent = scipy.special.ndtri(0.5 - (0.25 - variance) ** 0.5), np.linspace(0, 1, 1001)
    seen = 1 - 2 * scipy.special.owens_t(bar, np.sqrt((1 - latent) / (1 + latent))) / variance
    return float(np.interp(covariance / perfect, seen, latent))
