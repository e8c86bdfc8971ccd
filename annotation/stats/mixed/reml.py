"""This module fits a linear mixed model by restricted maximum likelihood (REML), as lme4 does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.stats.arrays import Floats
from annotation.stats.mixed.design import Design
from annotation.stats.mixed.equations import Equations, NotConverged, equations_for
from annotation.stats.mixed.threads import one_thread

MOST_ROUNDS = 100
LEAST_NOISE = 1e-4  # as a share of all variance. Without any noise, the equations have no single solution.
NO_VARIANCE = 1e-12
# The fit ends when a further round promises less gain in log-likelihood than this.
EXACT_GAIN, ROUGH_GAIN = 1e-7, 1e-2
GAIN_PER_JUDGEMENT = 5e-7  # so that a huge crowd's variances are as precise as a large one's, and no more


@dataclass(frozen=True)
class Fit:
    """A fit is the model at some variances: those of the design's terms, and then that of the noise."""

    design: Design
    scores: Floats
    variances: Floats
    equations: Equations
    is_unanimous: bool = False  # the scores don't vary at all, and the variances are placeholders

    @cached_property
    def effects(self) -> Floats:
        """Return the estimate for each of the design's columns."""
        return self.equations.solve((self.design.weighted.T @ self.scores)[:, None])[:, 0]

    @cached_property
    def residuals(self) -> Floats:
        return self.scores - self.design.matrix @ self.effects

    def products(self, residuals: Floats, effects: Floats) -> Floats:
        """Return x'Px for some vectors x, from their residuals and effects, so that it can't go below 0."""
        penalty = effects.T * self.design.precisions(self.variances[:-1]) @ effects
        return residuals.T @ self.design.weigh(residuals) / self.variances[-1] + penalty

    @property
    def deviance(self) -> float:
        """Return the REML deviance, up to a constant."""
        noise = self.design.residual_degrees * np.log(self.variances[-1])
        return self.equations.log_determinant + noise + float(self.products(self.residuals, self.effects))

    @cached_property
    def _by_term(self) -> Floats:
        """Return P times the scores, summed for each level, as (columns, terms)."""
        totals = self.design.weighted.T @ self.residuals / self.variances[-1]
        return totals[:, None] * self.design.membership

    @cached_property
    def observed(self) -> Floats:
        """Return a sum of squares for each variance. REML makes it equal the `expected` one."""
        noise = self.residuals @ self.design.weigh(self.residuals) / self.variances[-1] ** 2
        return np.append((self._by_term**2).sum(0), noise)

    @cached_property
    def expected(self) -> Floats:
        """Return the expectation of each `observed` sum of squares."""
        traces = self.equations.traces(self.effects) / self.variances[-1]
        noise = (self.design.residual_degrees - self.variances[:-1] @ traces) / self.variances[-1]
        return np.append(traces, noise)

    @cached_property
    def information(self) -> Floats:
        """Return the average information about the variances (Gilmour, Thompson and Cullis, 1995)."""
        design = self.design
        working = np.column_stack([design.matrix @ self._by_term, self.residuals / self.variances[-1]])
        effects = self.equations.solve(design.weighted.T @ working, 1e-2)
        return self.products(working - design.matrix @ effects, effects) / 2

    @property
    def estimated(self) -> np.ndarray:
        """Return a mask of the variances that lie above their lower bound."""
        bounds = np.append(np.full(len(self.design.terms), 1e-6), 2 * LEAST_NOISE)
        return (self.variances > bounds * self.variances.sum()) & (not self.is_unanimous)


@one_thread()
def model_at(design: Design, scores: Floats, variances: Floats) -> Fit:
    """Return the model with its variances given, and not estimated."""
    return Fit(design, scores, variances, equations_for(design)(variances[:-1] / variances[-1]))


def fit(design: Design, scores: Floats, start: Floats | None = None) -> Fit:
    """Estimate the variances by REML, and return the model at them. Raise NotConverged if that fails."""
    equations = equations_for(design)

    def at(variances: Floats) -> Fit:
        return Fit(design, scores, variances, equations(variances[:-1] / variances[-1]))

    noise_only = np.append(np.zeros(len(design.terms)), 1)
    if (total := _variance_around_means(design, scores)) < NO_VARIANCE:
        return Fit(design, scores, noise_only, equations(noise_only[:-1]), is_unanimous=True)
    if start is None:
        start = total * np.append(np.full(len(design.terms), 0.05), 0.7)
    bounds = noise_only * total * LEAST_NOISE
    return _maximise(at, np.maximum(start, bounds), bounds)


def _variance_around_means(design: Design, scores: Floats) -> float:
    """Return the residual variance of the fixed effects alone."""
    weighted = design.weighted[:, : design.fixed_count]
    effects = np.linalg.solve((design.fixed.T @ weighted).toarray(), weighted.T @ scores)
    residuals = scores - design.fixed @ effects
    squares = residuals @ design.weigh(residuals)
    return squares / design.residual_degrees if design.residual_degrees > 0 else 0


def _maximise(at: Callable[[Floats], Fit], start: Floats, bounds: Floats) -> Fit:
    """Maximise the likelihood by Newton's method, keeping the variances above their lower bounds."""
    current, damping, last_step = at(start), 1.0, np.zeros(len(start))
    for _ in range(MOST_ROUNDS):
        # A term that the fixed effects absorb leaves nothing to expect, and stays where it started.
        identified = current.expected > 1e-9 * current.expected[:-1].max(initial=0)
        variances, gradient = current.variances, identified * (current.observed - current.expected) / 2
        lowest = np.maximum(bounds, (bounds > 0) * variances / 30)
        step = _bounded_step(_curvature(current), gradient, lowest - variances)
        rough = max(ROUGH_GAIN, GAIN_PER_JUDGEMENT * len(current.scores))
        if gradient @ step < (EXACT_GAIN if current.equations.is_exact else rough):
            return current
        if current.equations.is_exact:
            if (better := _line_search(at, current, step)) is None:
                # Rounding can spoil Newton's step. This one always climbs, unless the top is reached.
                ratios = np.divide(
                    current.observed, current.expected, where=identified, out=np.ones(len(step))
                )
                better = at(np.maximum(variances * np.sqrt(ratios), bounds))
                if better.deviance > current.deviance - ROUGH_GAIN**2:
                    return current
            current = better
        else:  # there is no likelihood to check, but a gradient that turns back shows too long a step
            damping = damping / 2 if gradient @ last_step < -(gradient @ step) else min(1.5 * damping, 1)
            current, last_step = at(np.maximum(variances + damping * step, bounds)), damping * step
    raise NotConverged


def _curvature(current: Fit) -> Floats:
    """Scale the average information to the expected, with which one step solves a balanced design."""
    observed, expected = current.observed, np.maximum(current.expected, 0)
    varies = observed > 1e-9 * expected
    scale = np.sqrt(np.divide(expected, observed, where=varies, out=np.zeros_like(observed)))
    # A term that shows no variation at all gets a little curvature, and so goes straight to its bound.
    ridge = 1e-8 * (expected + 1e-6 * expected.max()) ** 2 / current.design.residual_degrees
    return current.information * np.outer(scale, scale) + np.diag(ridge)


def _bounded_step(curvature: Floats, gradient: Floats, lowest: Floats) -> Floats:
    """Return Newton's step under lower bounds, by the active set method."""
    step, free = np.zeros(len(gradient)), lowest < 0
    for _ in range(10 * len(gradient)):
        change = np.zeros(len(gradient))
        change[free] = np.linalg.solve(curvature[np.ix_(free, free)], (gradient - curvature @ step)[free])
        room = np.divide(lowest - step, change, where=change < 0, out=np.full(len(gradient), np.inf))
        if room.min() < 1:
            step += room.min() * change
            step[room.argmin()], free[room.argmin()] = lowest[room.argmin()], False
            continue
        step += change
        multipliers = np.where(free, 0, gradient - curvature @ step)
        if multipliers.max() <= 1e-10 * abs(gradient).max():
            break
        free[multipliers.argmax()] = True
    return np.maximum(step, lowest)


def _line_search(at: Callable[[Floats], Fit], current: Fit, step: Floats) -> Fit | None:
    """Halve the step until it lowers the deviance, or return None if it never does."""
    shorter = (at(current.variances + step / 2**halvings) for halvings in range(20))
    return next((candidate for candidate in shorter if candidate.deviance < current.deviance), None)
