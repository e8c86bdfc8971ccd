"""The Bradley-Terry model with random effects, for trials that each show only some of the systems.

The model is made linear around the current strengths, and that linear mixed model gives the next ones
(marginal quasi-likelihood). So a strength speaks of the average over subjects and items, as a win rate does.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy

from annotation.stats.clustered import Floats, Integers, numbered
from annotation.stats.estimates import Estimate
from annotation.stats.mixed import reml
from annotation.stats.mixed.design import Design, Sparse, crossed_terms, distinct, linked
from annotation.stats.mixed.duels import Duels, chances
from annotation.stats.mixed.equations import NotConverged
from annotation.stats.mixed.intervals import covering, score_interval, t_interval
from annotation.stats.mixed.layout import MOST_CELLS, Layout, condition_weights, parts_of, units_in
from annotation.stats.mixed.means import CONFOUNDED, Means, too_few
from annotation.stats.raters import FIXED

PRIOR_SD = 4  # in logits. It keeps the point of expansion finite for a system that always wins.
SETTLED = 0.02  # logits. The last linear step leaves an error of about its square.
MOST_ROUNDS = 60
FEWEST_IN_CELL = 10  # judgements, for a strength in each condition
MOST_STRAY = 0.2  # the share of judgements in conditions that are too thin for strengths of their own
UNSEEN_UPSETS = 4  # trials that are taken as decided, so that a run of ties is not taken for certainty


class StrengthModel(reml.MixedModel):
    """Has a strength for each system, and random effects of subjects by system and items by system."""

    def __init__(self, layout: Layout, duels: Duels) -> None:
        self.duels, self.parts = duels, parts_of(layout.systems, duels.trials)
        by_condition = _averaging_by_condition(layout, duels) if not self.parts.any() else None
        self.by_condition = by_condition is not None
        self.layout = layout if self.by_condition else replace(layout, conditions=0 * layout.conditions)
        # A (cells, systems) matrix that gives each system's strength over all conditions.
        self._averaging = np.eye(layout.shape[0]) if by_condition is None else by_condition
        self._means: dict[tuple, Means] = {}

    @cached_property
    def _cell_parts(self) -> Integers:
        """For each cell, a number that it shares with those that trials join it to. An empty one is alone."""
        found = -1 - np.arange(self.layout.counts.size)
        found[self.layout.cells] = linked(self.layout.cells, self.duels.trials)
        return numbered(found)

    @cached_property
    def _coding(self) -> Floats:
        """A (cells, fixed effects) matrix that gives each cell's strength. A part's first cell has 0."""
        parts = self._cell_parts
        return np.delete(np.eye(len(parts)), np.unique(parts, return_index=True)[1], 1)

    @cached_property
    def _fixed(self) -> Sparse:
        return scipy.sparse.csr_array(self._coding)[self.layout.cells]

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

    def _adjusted(self, raters: str, systems: list[int]) -> Means:
        key = raters, self.layout.team_of(systems) if raters == FIXED else None
        if key not in self._means:
            fixed = self._coding.T @ self._averaging
            self._means[key] = Means(self.fit, fixed, self._averaging, self.layout.fixed_raters(*key))
        return self._means[key]

    @cached_property
    def _independent(self) -> Floats:
        """The strengths' covariance if all trials were independent, below which no interval goes.

        Where the same system always wins, the model sees no noise, and would be certain.
        """
        fixed, count = self._coding.T @ self._averaging, self._coding.shape[1]
        information = self.fit.design.products[:count, :count].toarray()
        return fixed.T @ np.linalg.solve(information, fixed)

    @cached_property
    def _units(self) -> Integers:
        """The number of subjects and of items, as (2, systems)."""
        layout = self.layout
        return np.array([units_in(layout.systems, units) for units in (layout.subjects, layout.items)])

    def _decided(self, systems: list[int]) -> float:
        """Return how much of a win's or loss's variance these systems' duels have, as ties have none."""
        return min(self.duels.decided + UNSEEN_UPSETS / self.layout.counts.sum(1)[systems].min(), 1)

    def _estimate(self, value: float, weights: Floats, systems: list[int], raters: str) -> Estimate:
        """Give an interval to a value that varies as the weighted sum of the strengths does."""
        subjects, items = self._units[:, systems]
        if why := too_few(subjects, items, raters):
            return Estimate(value, why=why)
        means = self._adjusted(raters, systems)
        parts = means.variance_parts(weights)
        if (sampling := means.sampling(parts, self.layout.degrees_of_difference)) is None:
            return Estimate(value, why=CONFOUNDED)
        independent = float(weights @ self._independent @ weights) * self._decided(systems)
        return t_interval(value, max(parts.sum(), independent), sampling)

    def _rate(self, logit: float, weights: Floats, systems: list[int], raters: str) -> Estimate:
        """Estimate a win rate, but never more surely than if every duel of these systems had measured it."""
        found = self._estimate(logit, weights, systems, raters).mapped(_expit)
        if found.value is None or found.sampling is None:
            return found
        size = self.duels.worth[systems].min() / self._decided(systems)
        return covering(found, score_interval([found.value], [size], [1], found.sampling, 0.5), 0.5)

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
        return self._estimate(
            float(weights @ self._adjusted(raters, [system]).values), weights, [system], raters
        )

    def win_rate(self, first: int, second: int, raters: str) -> Estimate:
        """Estimate the chance that the first system beats the second, with a test against a half."""
        weights = np.bincount([first, second], [1, -1], len(self.parts)).astype(float)
        lead = float(weights @ self._adjusted(raters, [first, second]).values)
        return self._rate(lead, weights, [first, second], raters)

    def mean_win_rate(self, system: int, raters: str) -> Estimate:
        """Estimate a system's win rate if it met each of its rivals equally often."""
        rivals, strengths = self.rivals[system], self._adjusted(raters, [system]).values
        wins = scipy.special.expit(np.clip(strengths[system] - strengths, -30, 30))
        rate = wins[rivals].mean()
        slopes = -wins * (1 - wins) * rivals / (rivals.sum() * rate * (1 - rate))  # of the rate's logit
        slopes[system] = -slopes.sum()
        return self._rate(float(scipy.special.logit(rate)), slopes, [system], raters)

    @cached_property
    def luck(self) -> Floats:
        """For each judgement, how much its rivals raised its expected win rate over an even mix's."""
        strengths = self._coding @ self.fit.effects[: self._coding.shape[1]] @ self._averaging
        even = (chances(strengths[None])[0] * self.rivals).sum(1) / self.rivals.sum(1)
        return self.duels.expected_win_rates(strengths[self.layout.systems]) - even[self.layout.systems]


def _averaging_by_condition(layout: Layout, duels: Duels) -> Floats | None:
    """Return how strengths in each condition add up to overall ones, or None if the data don't give them.

    Strengths have no zero, so in each condition they are measured from those of the systems that are in all.
    """
    counts, is_thick = layout.counts, layout.counts >= FEWEST_IN_CELL
    pieces = units_in(layout.conditions, linked(layout.cells, duels.trials))
    is_main = (is_thick.sum(0) > 1) & (pieces == 1)
    everywhere = is_thick[:, is_main].sum(1) == is_main.sum()
    has_enough = (
        counts[:, is_main].sum() >= (1 - MOST_STRAY) * counts.sum() and counts[:, is_main].any(1).all()
    )
    if not (layout.has_cell_means and has_enough and everywhere.any() and 1 < layout.shape[1] <= MOST_CELLS):
        return None
    thick = is_thick * is_main * condition_weights(counts)
    weights = np.where(thick.any(1, keepdims=True), thick, counts * is_main)
    weights /= weights.sum(1, keepdims=True)
    from_the_rest = np.eye(len(counts)) - everywhere[:, None] / everywhere.sum()
    return np.einsum("rs,sc->rcs", from_the_rest, weights).reshape(counts.size, -1)


def _expit(logit: float) -> float:
    return float(scipy.special.expit(logit))
