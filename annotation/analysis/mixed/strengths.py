"""The Bradley-Terry model with random effects, for trials that each show only some of the systems.

The model is made linear around the current strengths, and that linear mixed model gives the next ones
(marginal quasi-likelihood). So a strength speaks of the average over subjects and items, as a win rate does.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy

from annotation.analysis.crossed import Floats, Integers
from annotation.analysis.estimates import Estimate
from annotation.analysis.mixed import reml
from annotation.analysis.mixed.design import Design, Sparse, crossed_terms, distinct, linked
from annotation.analysis.mixed.duels import Duels, chances
from annotation.analysis.mixed.equations import NotConverged
from annotation.analysis.mixed.intervals import t_interval
from annotation.analysis.mixed.layout import Layout, condition_weights, units_in
from annotation.analysis.mixed.means import CONFOUNDED, Means, too_few
from annotation.analysis.raters import FIXED

PRIOR_SD = 4  # in logits. It keeps the point of expansion finite for a system that always wins.
SETTLED = 0.02  # logits. The last linear step leaves an error of about its square.
MOST_ROUNDS = 60
FEWEST_IN_CELL = 10  # judgements, for a strength in each condition


class StrengthModel(reml.MixedModel):
    """Has a strength for each system, and random effects of subjects by system and items by system."""

    def __init__(self, layout: Layout, duels: Duels) -> None:
        self.duels = duels
        self.parts = np.zeros(layout.shape[0], np.intp)  # alike for systems that a chain of trials joins
        self.parts[layout.systems] = linked(layout.systems, duels.trials)
        by_condition = (
            layout.has_cell_means
            and layout.counts.min() >= FEWEST_IN_CELL
            and linked(layout.cells, duels.trials).max() + 1 == layout.shape[1] * (self.parts.max() + 1)
        )
        self.layout = layout if by_condition else replace(layout, conditions=0 * layout.conditions)
        self._means: dict[str, Means] = {}

    @cached_property
    def _cell_parts(self) -> Integers:
        found = np.zeros(self.layout.counts.size, np.intp)
        found[self.layout.cells] = linked(self.layout.cells, self.duels.trials)
        return found

    @cached_property
    def _coding(self) -> Floats:
        """A (cells, fixed effects) matrix that gives each cell's strength. A part's first cell has 0."""
        parts = self._cell_parts
        return np.delete(np.eye(len(parts)), np.unique(parts, return_index=True)[1], 1)

    @cached_property
    def _fixed(self) -> Sparse:
        return scipy.sparse.csr_array(self._coding)[self.layout.cells]

    @cached_property
    def _averaging(self) -> Floats:
        """A (cells, systems) matrix that averages each system over the same mix of conditions."""
        weights = condition_weights(self.layout.counts)[:, None]
        return np.kron(np.eye(self.layout.shape[0]), weights).astype(float)

    def _settled(self, point: Floats, improve: Callable[[Floats, Sparse, Floats], Floats]) -> Floats:
        """Iterate from the point. `improve` gets working scores, their weights and their information."""
        parts = self._cell_parts
        centring = np.eye(len(parts)) - (parts[:, None] == parts) / np.bincount(parts)[parts]
        prior, before, damping = self._coding.T @ centring @ self._coding / PRIOR_SD**2, 0 * point, 1.0
        for _ in range(MOST_ROUNDS):
            scores, weights = self.duels.linearised(self._fixed @ point)
            information = (self._fixed.T @ weights @ self._fixed).toarray()
            aim = np.linalg.solve(information + prior, information @ improve(scores, weights, information))
            step = aim - point
            damping *= 0.5 if step @ prior @ before < 0 else 1
            if (longest := 2 * damping * abs(centring @ self._coding @ step).max()) < SETTLED:
                return aim
            point, before = point + damping * step / max(1, longest / 2), step
        raise NotConverged

    @cached_property
    def _plain(self) -> Floats:
        """The fixed effects if all trials were independent."""

        def least_squares(scores: Floats, weights: Sparse, information: Floats) -> Floats:
            return np.linalg.solve(information, self._fixed.T @ (weights @ scores))

        return self._settled(np.zeros(self._coding.shape[1]), least_squares)

    def _fitted(self) -> reml.Fit:
        layout, fits = self.layout, list[reml.Fit]()
        terms = distinct(crossed_terms(layout.subjects, layout.items, layout.cells, [layout.system_of_cell]))

        def refit(scores: Floats, weights: Sparse, information: Floats) -> Floats:
            design = Design(self._fixed, terms, weights, constraints=int(self.duels.trials.max()) + 1)
            start = fits[0].variances if fits and not fits[0].is_unanimous else None
            fits[:] = [reml.fit(design, scores, start)]
            return fits[0].effects[: design.fixed_count]

        self._settled(self._plain, refit)
        return fits[0]

    @cached_property
    def misfits(self) -> bool:
        """Whether no strengths fit the pairs' own results, as when preferences run in a circle."""
        return self.duels.contradict(self._fixed @ self._plain, len(self.parts) - self.parts.max() - 1)

    def _adjusted(self, raters: str) -> Means:
        if raters not in self._means:
            fixed = self._coding.T @ self._averaging
            self._means[raters] = Means(self.fit, fixed, self._averaging, these_raters=raters == FIXED)
        return self._means[raters]

    @cached_property
    def _independent(self) -> Floats:
        """The strengths' covariance if all trials were independent, below which no interval goes.

        Where the same system always wins, the model sees no noise, and would be certain.
        """
        fixed, count = self._coding.T @ self._averaging, self._coding.shape[1]
        information = self.fit.design.products[:count, :count].toarray()
        return fixed.T @ np.linalg.solve(information, fixed) * self.duels.decided

    @cached_property
    def _units(self) -> Integers:
        """The number of subjects and of items, as (2, systems)."""
        layout = self.layout
        return np.array([units_in(layout.systems, units) for units in (layout.subjects, layout.items)])

    def _estimate(self, value: float, weights: Floats, systems: list[int], raters: str) -> Estimate:
        """Give an interval to a value that varies as the weighted sum of the strengths does."""
        subjects, items = self._units[:, systems]
        if why := too_few(subjects, items, raters):
            return Estimate(value, why=why)
        means = self._adjusted(raters)
        parts = means.variance_parts(weights)
        if (sampling := means.sampling(parts, self.layout.degrees_of_difference)) is None:
            return Estimate(value, why=CONFOUNDED)
        return t_interval(value, max(parts.sum(), float(weights @ self._independent @ weights)), sampling)

    @cached_property
    def rivals(self) -> np.ndarray:
        """For each system, the others that it is scored against: those that a chain of trials joins it to.

        One that was judged on a single item is nobody's rival, as its doubt would blur every score.
        """
        joined = (self.parts[:, None] == self.parts) & ~np.eye(len(self.parts), dtype=bool)
        known = joined & (self._units[1] > 1)
        return np.where(known.any(1, keepdims=True), known, joined)

    def strength(self, system: int, raters: str) -> Estimate:
        """Estimate a system's strength in logits, around the mean of its own and its rivals'."""
        own = self.rivals[system] | (np.arange(len(self.parts)) == system)
        weights = np.eye(len(own))[system] - own / own.sum()
        return self._estimate(float(weights @ self._adjusted(raters).values), weights, [system], raters)

    def win_rate(self, first: int, second: int, raters: str) -> Estimate:
        """Estimate the chance that the first system beats the second, with a test against a half."""
        weights = np.bincount([first, second], [1, -1], len(self.parts)).astype(float)
        lead = float(weights @ self._adjusted(raters).values)
        return self._estimate(lead, weights, [first, second], raters).mapped(_expit)

    def mean_win_rate(self, system: int, raters: str) -> Estimate:
        """Estimate a system's win rate if it met each of its rivals equally often."""
        rivals, strengths = self.rivals[system], self._adjusted(raters).values
        wins = scipy.special.expit(np.clip(strengths[system] - strengths, -30, 30))
        rate = wins[rivals].mean()
        slopes = -wins * (1 - wins) * rivals / (rivals.sum() * rate * (1 - rate))  # of the rate's logit
        slopes[system] = -slopes.sum()
        return self._estimate(float(scipy.special.logit(rate)), slopes, [system], raters).mapped(_expit)

    @cached_property
    def luck(self) -> Floats:
        """For each judgement, how much its rivals raised its expected win rate over an even mix's."""
        strengths, cells = self._coding @ self.fit.effects[: self._coding.shape[1]], self.layout.cells
        even = (chances(strengths.reshape(self.layout.shape).T) * self.rivals).sum(2) / self.rivals.sum(1)
        return self.duels.expected_win_rates(strengths[cells]) - even.T.ravel()[cells]


def _expit(logit: float) -> float:
    return float(scipy.special.expit(logit))
