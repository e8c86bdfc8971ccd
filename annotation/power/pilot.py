"""This module reads a pilot's variances from its mixed models."""

from collections import defaultdict
from contextlib import suppress
from itertools import combinations

import numpy as np
import scipy

from annotation.power.latent import NOISE
from annotation.stats.estimates import TOO_FEW, LeftOut
from annotation.stats.mixed.design import ITEM, SUBJECT
from annotation.stats.mixed.scores import ScoreModel
from annotation.tasks.base.contests import Contests
from annotation.tasks.base.statistics import TaskStatistics

MOST_SHARED = 0.9  # of the variance, for subjects and items together


def variances_in(pilot: TaskStatistics) -> dict[str, float]:
    """Estimate fields of `Assumptions` from a pilot, leaving out those that its design can't show."""
    pilot.require_comparable()
    seen = defaultdict(list)
    for model in _models_of(pilot):
        for key, correlation in _correlations(model, graded=pilot.graded).items():
            seen[key].append(correlation)
    if not seen:
        raise LeftOut(f"the pilot shows no variation: {TOO_FEW}, and answers that differ")
    icc = {key: float(np.mean(values)) for key, values in seen.items()}
    shared = sum(max(icc.get((factor, same), 0) for same in (True, False)) for factor in (SUBJECT, ITEM))
    total, estimates = NOISE**2 / (1 - min(shared, MOST_SHARED)), {}
    for factor in (SUBJECT, ITEM):
        within, across = icc.get((factor, True)), icc.get((factor, False))
        if across is not None:
            estimates[f"{factor}_sd"] = (across * total) ** 0.5
        if within is not None:
            by_system = within / 2 if pilot.side_by_side else max(within - (across or 0), 0)
            estimates[f"{factor}_by_system_sd"] = (by_system * total) ** 0.5
    if not (pilot.side_by_side or pilot.graded):
        estimates["rate"] = float(np.clip(100 * pilot.scores.mean(), 1, 99))
    return {name: round(value, 2) for name, value in estimates.items()}


def _models_of(pilot: TaskStatistics) -> list[ScoreModel]:
    """Return the pilot's one model or, where trials compare systems, that of each pair that met."""
    if not isinstance(pilot, Contests):
        return [pilot.model]
    models = []
    for pair in combinations(pilot.judged, 2):
        with suppress(LeftOut):  # they never met
            models.append(pilot.model_of_pair(*pair))
    return models


def _correlations(model: ScoreModel, *, graded: bool) -> dict[tuple[str, bool], float]:
    """Return the appeals' intraclass correlations, by the shared factor and whether they share a system."""
    fit, layout, shares = model.fit, model.layout, dict[tuple[str, bool], float]()
    if fit.is_unanimous or not min(layout.degrees):
        return {}
    total = fit.variances.sum()
    for term, variance in zip(fit.design.terms, fit.variances, strict=False):
        if "condition" not in (by := layout.varies_by(term)):
            share = shares.get((term.factor, False), 0) + variance / total
            shares[term.factor, bool(by) or layout.shape[0] == 1] = share
    return shares if graded else {key: _tetrachoric(share, total) for key, share in shares.items()}


def _tetrachoric(correlation: float, variance: float) -> float:
    """Return the correlation of normal variables that makes yes-or-no answers of this variance so alike."""
    variance = min(variance, 0.25)
    threshold, latent = scipy.special.ndtri(0.5 - (0.25 - variance) ** 0.5), np.linspace(0, 1, 1001)
    observed = 1 - 2 * scipy.special.owens_t(threshold, np.sqrt((1 - latent) / (1 + latent))) / variance
    return float(np.interp(correlation, observed, latent))
