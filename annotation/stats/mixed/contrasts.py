"""From a model's variance to the interval of a mean or a difference, given how each group's scores vary."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy

from annotation.stats.clustered import NOTHING, Floats, Integers
from annotation.stats.estimates import Estimate, Sampling
from annotation.stats.mixed.intervals import covering, score_interval, t_interval
from annotation.stats.mixed.layout import Layout, units_in

BORROWED = 5  # judgements' worth of the pooled variance that a group's own variance is steadied with
# Answers that are all alike can't show how alike a subject's or an item's are, so this much is assumed.
UNSEEN_CORRELATION = 0.1


class Groups:
    """The observed size, mean and variance of each system, or of each system in each condition."""

    def __init__(self, groups: Integers, layout: Layout, scores: Floats, residuals: Floats) -> None:
        self.sizes = np.bincount(groups)
        self.subjects, self.items = (units_in(groups, units) for units in (layout.subjects, layout.items))
        self.means = np.bincount(groups, scores) / self.sizes
        squares = np.bincount(groups, (scores - self.means[groups]) ** 2)
        self.pooled = squares.sum() / len(scores)
        self.variances = (squares + BORROWED * self.pooled) / (self.sizes + BORROWED)
        # Each group's noise over that of all. The model's residuals hold nothing of a subject's own level.
        noise = np.bincount(groups, residuals**2) / max((residuals**2).mean(), NOTHING**2)
        self.noisiness = (noise + BORROWED) / (self.sizes + BORROWED)
        # A dispersion is a variance over that of a yes or no with the same mean: 1 for those, and else less.
        binomial = self.sizes * self.means * (1 - self.means)
        common = squares.sum() / binomial.sum() if binomial.sum() > NOTHING else 1
        self.dispersions = (squares + BORROWED / 4 * common) / (binomial + BORROWED / 4)
        self._exceptions = binomial  # near 0 or 1, about the number of answers that went the other way

    def least_design_effects(self, *, of_subjects: bool) -> Floats:
        """Return what sharing subjects and items is taken to cost. It fades with the first few exceptions."""
        sharing = (self.sizes / self.items - 1) + (self.sizes / self.subjects - 1) * of_subjects
        return (1 + UNSEEN_CORRELATION * sharing) / (1 + self._exceptions) ** 2


@dataclass(frozen=True)
class Contrast:
    """A weighted sum of some groups' adjusted means. Each array has an entry for each of those groups."""

    weights: Floats
    means: Floats
    observed: float
    sizes: Integers
    variances: Floats
    noisiness: Floats
    dispersions: Floats
    least_design_effects: Floats
    step: float  # the least that a score was seen to differ by
    design_effect: float  # the model's variance over that of independent judgements
    pooled: float
    sampling: Sampling | None
    why: str  # there is no sampling
    # The same from within subjects and items alone, where uneven exposure to the systems changes it.
    within: "Contrast | None" = None

    def _covering(self, estimate: Callable[["Contrast"], Estimate], null: float = 0) -> Estimate:
        if self.within is None:
            return estimate(self)
        return replace(covering(estimate(self), estimate(self.within), null), is_widened=True)

    def of_rates(self, null: float = 0) -> Estimate:
        """Estimate it for scores that vary less near their ends, as rates do."""
        return self._covering(lambda one: one._of_rates(null), null)

    def of_ratings(self) -> Estimate:
        """Estimate it as lme4 does, but more widely if these groups are noisier than the model takes them."""
        return self._covering(Contrast._of_ratings)

    def of_probits(self) -> Estimate:
        """Estimate the weighted sum of the rates' z scores. A rate of 0 or 1 moves in by half a judgement."""
        return self._covering(Contrast._of_probits)

    @property
    def _rates(self) -> Floats:
        return np.clip(self.means, 0, 1)

    @property
    def _effective_sizes(self) -> Floats:
        """Where nothing varies, one judgement in each group could still have differed by a step."""
        spread = np.maximum(self._rates * (1 - self._rates), self.step / self.sizes)
        least = (self.step / self.sizes) ** 2 / spread
        design_effects = np.maximum(self.design_effect, self.least_design_effects)
        return 1 / np.maximum(self.dispersions * design_effects / self.sizes, least)

    def _of_rates(self, null: float) -> Estimate:
        if self.sampling is None:
            return Estimate(float(self.weights @ self._rates), observed=self.observed, why=self.why)
        sides = (one.tolist() for one in (self._rates, self._effective_sizes, self.weights))
        return replace(score_interval(*sides, self.sampling, null), observed=self.observed)  # type: ignore[call-arg]

    def _of_ratings(self) -> Estimate:
        value, loads = float(self.weights @ self.means), self.weights**2 / self.sizes
        if self.sampling is None:
            return Estimate(value, observed=self.observed, why=self.why)
        if len(loads) == 1:
            independent = float(loads @ self.variances)
        else:
            independent = self.pooled * max(float(loads @ self.noisiness), loads.sum())
        variance = max(self.design_effect * independent, self.step**2 * float(loads @ (1 / self.sizes)))
        return replace(t_interval(value, variance, self.sampling), observed=self.observed)

    def _of_probits(self) -> Estimate:
        rates = np.clip(self.means, 0.5 / self.sizes, 1 - 0.5 / self.sizes)
        probits = scipy.special.ndtri(rates)
        if self.sampling is None:
            return Estimate(float(self.weights @ probits), why=self.why)
        slopes = self.weights * np.sqrt(2 * np.pi) * np.exp(probits**2 / 2)
        variance = slopes**2 @ (rates * (1 - rates) / self._effective_sizes)
        return t_interval(float(self.weights @ probits), variance, self.sampling)
