"""This module fits a Bradley-Terry model with random effects, for trials that show only some systems.

The model is made linear around the current strengths, and that linear mixed model gives the next ones
(marginal quasi-likelihood). So a strength speaks of the average over subjects and items, as a win rate does.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy

from annotation.stats.arrays import (
    Floats,
    Integers,
    Sparse,
    count_distinct,
    factorize,
    first_rows,
    group_components,
    row_components,
)
from annotation.stats.estimates import Estimate
from annotation.stats.mixed import reml
from annotation.stats.mixed.design import Design, crossed_terms, identifiable
from annotation.stats.mixed.duels import Duels, win_probabilities
from annotation.stats.mixed.equations import NotConverged
from annotation.stats.mixed.intervals import covering, score_interval, t_interval
from annotation.stats.mixed.layout import MAX_CELLS, Conditions, Layout, condition_weights
from annotation.stats.mixed.means import CONFOUNDED, Means, why_no_interval
from annotation.stats.mixed.model import MixedModel

PRIOR_SD = 4  # in logits. It keeps the point of expansion finite for a system that always wins.
SETTLED = 0.02  # logits. The last linear step leaves an error of about its square.
MOST_ROUNDS = 60
FEWEST_IN_CELL = 10  # judgements, for a strength in each condition
MOST_STRAY = 0.2  # the share of judgements in conditions that are too thin for strengths of their own
UNSEEN_UPSETS = 4  # trials that are taken as decided, so that a run of ties is not taken for certainty


class StrengthModel(MixedModel[Means]):
    """This Bradley-Terry model has random effects of subjects by system and of items by system.

    `parts` has each system's connected component: the systems that a chain of trials joins.
    """

    def __init__(self, layout: Layout, duels: Duels) -> None:
        self.duels, self.parts = duels, group_components(layout.systems, duels.trials)
        by_condition = _averaging_by_condition(layout, duels) if not self.parts.any() else None
        self.by_condition = by_condition is not None
        super().__init__(layout if self.by_condition else replace(layout, conditions=0 * layout.conditions))
        # A (cells, systems) matrix that gives each system's strength over all conditions.
        self._averaging = np.eye(layout.shape[0]) if by_condition is None else by_condition

    @cached_property
    def _cell_components(self) -> Integers:
        """Return each cell's connected component, through shared trials. An empty cell is alone."""
        components = -1 - np.arange(self.layout.counts.size)
        components[self.layout.cells] = row_components(self.layout.cells, self.duels.trials)
        return factorize(components)

    @cached_property
    def _coding(self) -> Floats:
        """Return a (cells, fixed effects) matrix of the cells' strengths. A component's first cell has 0."""
        return np.delete(np.eye(self.layout.counts.size), first_rows(self._cell_components), 1)

    @cached_property
    def _fixed(self) -> Sparse:
        return scipy.sparse.csr_array(self._coding)[self.layout.cells]

    def _iterate(self, point: Floats, improve: Callable[[Floats, Sparse, Floats], Floats]) -> Floats:
        """Linearise the model and improve its fixed effects in turn, from a starting point until they settle.

        `improve` gets the working scores, their weights and their information.
        """
        sets = self._cell_components
        centring = np.eye(len(sets)) - (sets[:, None] == sets) / np.bincount(sets)[sets]
        prior, last_step, damping = self._coding.T @ centring @ self._coding / PRIOR_SD**2, 0 * point, 1.0
        for _ in range(MOST_ROUNDS):
            scores, weights = self.duels.linearised(self._fixed @ point)
            information = (self._fixed.T @ weights @ self._fixed).toarray()
            target = np.linalg.solve(information + prior, information @ improve(scores, weights, information))
            step = target - point
            damping *= 0.5 if step @ prior @ last_step < 0 else 1
            if (longest := 2 * damping * abs(centring @ self._coding @ step).max()) < SETTLED:
                return target
            point, last_step = point + damping * step / max(1, longest / 2), step
        raise NotConverged

    @cached_property
    def _independent_effects(self) -> Floats:
        """Return the fixed effects as they would be if all trials were independent."""

        def least_squares(scores: Floats, weights: Sparse, information: Floats) -> Floats:
            return np.linalg.solve(information, self._fixed.T @ (weights @ scores))

        return self._iterate(np.zeros(self._coding.shape[1]), least_squares)

    def _fitted(self) -> reml.Fit:
        layout, fits = self.layout, list[reml.Fit]()
        terms = identifiable(
            crossed_terms(layout.subjects, layout.items, layout.cells, [layout.system_of_cell])
        )

        def refit(scores: Floats, weights: Sparse, information: Floats) -> Floats:
            design = Design(self._fixed, terms, weights, constraints=int(self.duels.trials.max()) + 1)
            start = fits[0].variances if fits and not fits[0].is_unanimous else None
            fits[:] = [reml.fit(design, scores, start)]
            return fits[0].effects[: design.fixed_count]

        self._iterate(self._independent_effects, refit)
        return fits[0]

    @cached_property
    def misfits(self) -> bool:
        """Say whether no strengths fit the pairs' own results, as when preferences run in a circle."""
        parameters = len(self.parts) - self.parts.max() - 1
        return self.duels.rejects(self._fixed @ self._independent_effects, parameters)

    def _summarise(self, scope: Conditions | None, fixed_raters: np.ndarray | None) -> Means:
        return Means(self.fit, self._coding.T @ self._averaging, self._averaging, fixed_raters)

    @cached_property
    def _independent_covariance(self) -> Floats:
        """Return the strengths' covariance if all trials were independent, below which no interval goes.

        Where the same system always wins, the model sees no noise, and would be certain.
        """
        fixed, count = self._coding.T @ self._averaging, self._coding.shape[1]
        information = self.fit.design.products[:count, :count].toarray()
        return fixed.T @ np.linalg.solve(information, fixed)

    @cached_property
    def _unit_counts(self) -> Integers:
        """Count each system's subjects and items, as (2, systems)."""
        factors = self.layout.subjects, self.layout.items
        return np.array([count_distinct(self.layout.systems, units) for units in factors])

    def _decisive_share(self, systems: list[int]) -> float:
        """Return how much of a win's or loss's variance these systems' duels have, as ties have none."""
        return min(self.duels.decisive_share + UNSEEN_UPSETS / self.layout.counts.sum(1)[systems].min(), 1)

    def _estimate(self, value: float, weights: Floats, systems: list[int], raters: str) -> Estimate:
        """Give an interval to a value that varies as the weighted sum of the strengths does."""
        subjects, items = self._unit_counts[:, systems]
        if why := why_no_interval(subjects, items, raters):
            return Estimate(value, why=why)
        means = self._summary(raters, systems)
        parts = means.variance_parts(weights)
        if (sampling := means.sampling(parts, self.layout.degrees_of_difference)) is None:
            return Estimate(value, why=CONFOUNDED)
        independent = float(weights @ self._independent_covariance @ weights) * self._decisive_share(systems)
        return t_interval(value, max(parts.sum(), independent), sampling)

    def _rate(self, logit: float, weights: Floats, systems: list[int], raters: str) -> Estimate:
        """Estimate a win rate, but never more surely than if every duel of these systems had measured it."""
        rate = self._estimate(logit, weights, systems, raters).mapped(_expit)
        if rate.value is None or rate.sampling is None:
            return rate
        size = self.duels.effective_sizes[systems].min() / self._decisive_share(systems)
        return covering(rate, score_interval([rate.value], [size], [1], rate.sampling, 0.5), 0.5)

    @cached_property
    def rivals(self) -> np.ndarray:
        """Mark, for each system, the others that it is scored against: those that trials join it to.

        One that was judged on a single item is nobody's rival, as its uncertainty would blur every score.
        """
        joined = (self.parts[:, None] == self.parts) & ~np.eye(len(self.parts), dtype=bool)
        known = joined & (self._unit_counts[1] > 1)
        return np.where(known.any(1, keepdims=True), known, joined)

    def strength(self, system: int, raters: str) -> Estimate:
        """Estimate a system's strength in logits, around the mean of its own and its rivals'."""
        unit = np.eye(len(self.parts))[system]
        reference = self.rivals[system] + unit
        weights = unit - reference / reference.sum()
        value = float(weights @ self._summary(raters, [system]).values)
        return self._estimate(value, weights, [system], raters)

    def win_rate(self, first: int, second: int, raters: str) -> Estimate:
        """Estimate the chance that the first system beats the second, with a test against a half."""
        pair = [first, second]
        weights = np.bincount(pair, [1, -1], len(self.parts)).astype(float)
        return self._rate(float(weights @ self._summary(raters, pair).values), weights, pair, raters)

    def mean_win_rate(self, system: int, raters: str) -> Estimate:
        """Estimate a system's win rate if it met each of its rivals equally often."""
        rivals, strengths = self.rivals[system], self._summary(raters, [system]).values
        wins = scipy.special.expit(np.clip(strengths[system] - strengths, -30, 30))
        rate = wins[rivals].mean()
        gradient = -wins * (1 - wins) * rivals / (rivals.sum() * rate * (1 - rate))  # of its logit
        gradient[system] = -gradient.sum()
        return self._rate(float(scipy.special.logit(rate)), gradient, [system], raters)

    @cached_property
    def rival_advantage(self) -> Floats:
        """Return how much each judgement's rivals raised its expected win rate over an even mix's."""
        strengths = self._coding @ self.fit.effects[: self._coding.shape[1]] @ self._averaging
        even = (win_probabilities(strengths[None])[0] * self.rivals).sum(1) / self.rivals.sum(1)
        return self.duels.expected_win_rates(strengths[self.layout.systems]) - even[self.layout.systems]


def _averaging_by_condition(layout: Layout, duels: Duels) -> Floats | None:
    """Return how strengths in each condition add up to overall ones, or None if the data don't give them.

    Strengths have no zero, so in each condition they are measured from those of the systems that are in all.
    """
    counts, is_thick = layout.counts, layout.counts >= FEWEST_IN_CELL
    components = count_distinct(layout.conditions, row_components(layout.cells, duels.trials))
    is_main = (is_thick.sum(0) > 1) & (components == 1)
    everywhere = is_thick[:, is_main].sum(1) == is_main.sum()
    main = counts[:, is_main]
    has_enough = main.sum() >= (1 - MOST_STRAY) * counts.sum() and main.any(1).all()
    if not (layout.has_cell_means and has_enough and everywhere.any() and 1 < layout.shape[1] <= MAX_CELLS):
        return None
    thick = is_thick * is_main * condition_weights(counts)
    weights = np.where(thick.any(1, keepdims=True), thick, counts * is_main)
    weights /= weights.sum(1, keepdims=True)
    centring = np.eye(len(counts)) - everywhere[:, None] / everywhere.sum()
    return np.einsum("rs,sc->rcs", centring, weights).reshape(counts.size, -1)


def _expit(logit: float) -> float:
    return float(scipy.special.expit(logit))
