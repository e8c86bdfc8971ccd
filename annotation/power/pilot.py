"""A pilot's variances, as its mixed models estimate them."""

from collections import defaultdict
from contextlib import suppress
from itertools import combinations

import numpy as np
import scipy

from annotation.power.latent import NOISE
from annotation.stats.estimates import TOO_FEW
from annotation.stats.measures import LeftOut
from annotation.stats.mixed.design import ITEM, SUBJECT
from annotation.stats.mixed.scores import ScoreModel
from annotation.tasks.base.contests import Contests
from annotation.tasks.base.statistics import TaskStatistics

MOST_SHARED = 0.9  # of the variance, for subjects and items together


def variances_in(pilot: TaskStatistics) -> dict[str, float]:
    """Return fields of `Assumptions`. One that the pilot's design can't show is missing."""
    pilot.require_comparable()
    seen = defaultdict(list)
    for model in _models_of(pilot):
        for key, correlation in _correlations(model, graded=pilot.graded).items():
            seen[key].append(correlation)
    if not seen:
        raise LeftOut(f"the pilot shows no variation: {TOO_FEW}, and answers that differ")
    alike = {key: float(np.mean(own)) for key, own in seen.items()}
    shared = sum(max(alike.get((factor, same), 0) for same in (True, False)) for factor in (SUBJECT, ITEM))
    whole, found = NOISE**2 / (1 - min(shared, MOST_SHARED)), {}
    for factor in (SUBJECT, ITEM):
        within, across = alike.get((factor, True)), alike.get((factor, False))
        if across is not None:
            found[f"{factor}_sd"] = (across * whole) ** 0.5
        if within is not None:
            own = within / 2 if pilot.side_by_side else max(within - (across or 0), 0)
            found[f"{factor}_by_system_sd"] = (own * whole) ** 0.5
    if not (pilot.side_by_side or pilot.graded):
        found["rate"] = float(np.clip(100 * pilot.scores.mean(), 1, 99))
    return {name: round(value, 2) for name, value in found.items()}


def _models_of(pilot: TaskStatistics) -> list[ScoreModel]:
    if not isinstance(pilot, Contests):
        return [pilot.model]
    found = []
    for pair in combinations(pilot.judged, 2):
        with suppress(LeftOut):  # they never met
            found.append(pilot.model_of_pair(*pair))
    return found


def _correlations(model: ScoreModel, *, graded: bool) -> dict[tuple[str, bool], float]:
    """Return how alike two appeals are, by the factor that they share and whether they share the system."""
    fit, layout, found = model.fit, model.layout, dict[tuple[str, bool], float]()
    if fit.is_unanimous or not min(layout.degrees):
        return {}
    whole = fit.variances.sum()
    for term, variance in zip(fit.design.terms, fit.variances, strict=False):
        if "condition" not in (by := layout.varies_by(term)):
            share = found.get((term.factor, False), 0) + variance / whole
            found[term.factor, bool(by) or layout.shape[0] == 1] = share
    return found if graded else {key: _tetrachoric(share, whole) for key, share in found.items()}


def _tetrachoric(correlation: float, variance: float) -> float:
    """Return the correlation of normal variables that makes yes-or-no answers of this variance so alike."""
    variance = min(variance, 0.25)
    bar, latent = scipy.special.ndtri(0.5 - (0.25 - variance) ** 0.5), np.linspace(0, 1, 1001)
    seen = 1 - 2 * scipy.special.owens_t(bar, np.sqrt((1 - latent) / (1 + latent))) / variance
    return float(np.interp(correlation, seen, latent))
