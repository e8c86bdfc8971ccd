"""This module estimates contrasts of adjusted means, with intervals for rates, ratings and probits."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy

from annotation.stats.arrays import EPSILON, Floats, Integers, count_distinct
from annotation.stats.estimates import Estimate, Sampling
from annotation.stats.mixed.intervals import covering, score_interval, t_interval
from annotation.stats.mixed.layout import Layout

PRIOR_SIZE = 5  # a group's variance is shrunk to the pooled one, which counts as so many judgements
# Answers that are all alike can't show how alike a subject's or an item's are, so this much is assumed.
UNSEEN_CORRELATION = 0.1


class Groups:
    """Groups have the observed size, mean and variance of each system, or of each in each condition."""

    def __init__(
        self, groups: Integers, layout: Layout, scores: Floats, residuals: Floats, *, random_raters: bool
    ) -> None:
        self.sizes = np.bincount(groups)
        self.subjects, self.items = (
            count_distinct(groups, layout.subjects),
            count_distinct(groups, layout.items),
        )
        self.means = np.bincount(groups, scores) / self.sizes
        squares = np.bincount(groups, (scores - self.means[groups]) ** 2)
        self.pooled = squares.sum() / len(scores)
        self.variances = (squares + PRIOR_SIZE * self.pooled) / (self.sizes + PRIOR_SIZE)
        # Each group's noise over that of all. The model's residuals hold nothing of a subject's own level.
        noise = np.bincount(groups, residuals**2) / max((residuals**2).mean(), EPSILON**2)
        self.relative_noise = (noise + PRIOR_SIZE) / (self.sizes + PRIOR_SIZE)
        # A dispersion is a variance over that of a yes or no with the same mean: 1 for those, and else less.
        binomial = self.sizes * self.means * (1 - self.means)
        common = squares.sum() / binomial.sum() if binomial.sum() > EPSILON else 1
        self.dispersions = (squares + PRIOR_SIZE / 4 * common) / (binomial + PRIOR_SIZE / 4)
        # The design effect that is assumed for sharing subjects and items. It fades with the first few
        # answers that go the other way, which near 0 or 1 is about what `binomial` counts.
        sharing = (self.sizes / self.items - 1) + (self.sizes / self.subjects - 1) * random_raters
        self.least_design_effects = (1 + UNSEEN_CORRELATION * sharing) / (1 + binomial) ** 2


@dataclass(frozen=True)
class Contrast:
    """A contrast is a weighted sum of some groups' adjusted means.

    Each array has an entry for each of those groups.
    """

    groups: Groups
    places: Integers  # in the groups' arrays
    weights: Floats
    means: Floats
    observed: float
    step: float  # the least that a score was seen to differ by
    design_effect: float  # the model's variance over that of independent judgements
    sampling: Sampling | None
    why: str  # the reason, if there is no sampling
    # The same from within subjects and items alone, where uneven exposure to the systems changes it.
    within: "Contrast | None" = None

    def rate_estimate(self, null: float = 0) -> Estimate:
        """Estimate the contrast with a score interval, as suits scores that vary less near their ends."""
        return self._covering(lambda contrast: contrast._of_rates(null), null)

    def rating_estimate(self) -> Estimate:
        """Estimate the contrast with lme4's t interval, widened if these groups are noisier than the rest."""
        return self._covering(Contrast._of_ratings)

    def probit_estimate(self) -> Estimate:
        """Estimate the weighted sum of the rates' z scores. A rate of 0 or 1 moves in by half a judgement."""
        return self._covering(Contrast._of_probits)

    def _covering(self, estimate: Callable[["Contrast"], Estimate], null: float = 0) -> Estimate:
        """Estimate the contrast, and widen the interval to hold the estimate of `within` too."""
        if self.within is None:
            return estimate(self)
        return replace(covering(estimate(self), estimate(self.within), null), is_widened=True)

    @property
    def sizes(self) -> Integers:
        return self.groups.sizes[self.places]

    @property
    def _rates(self) -> Floats:
        return np.clip(self.means, 0, 1)

    @property
    def _effective_sizes(self) -> Floats:
        """Return the number of independent yes-or-no judgements that each group is worth.

        Where nothing varies, one judgement in each group could still have differed by a step.
        """
        shift = self.step / self.sizes
        floor = shift**2 / np.maximum(self._rates * (1 - self._rates), shift)
        inflation = self.groups.dispersions * np.maximum(self.design_effect, self.groups.least_design_effects)
        return 1 / np.maximum(inflation[self.places] / self.sizes, floor)

    def _of_rates(self, null: float) -> Estimate:
        if self.sampling is None:
            return Estimate(float(self.weights @ self._rates), observed=self.observed, why=self.why)
        sides = self._rates.tolist(), self._effective_sizes.tolist(), self.weights.tolist()
        return replace(score_interval(*sides, self.sampling, null), observed=self.observed)

    def _of_ratings(self) -> Estimate:
        groups, value, loads = self.groups, float(self.weights @ self.means), self.weights**2 / self.sizes
        if self.sampling is None:
            return Estimate(value, observed=self.observed, why=self.why)
        if len(loads) == 1:
            independent = loads @ groups.variances[self.places]
        else:
            independent = groups.pooled * max(loads @ groups.relative_noise[self.places], loads.sum())
        variance = max(self.design_effect * independent, self.step**2 * (loads @ (1 / self.sizes)))
        return replace(t_interval(value, float(variance), self.sampling), observed=self.observed)

    def _of_probits(self) -> Estimate:
        rates = np.clip(self.means, 0.5 / self.sizes, 1 - 0.5 / self.sizes)
        probits = scipy.special.ndtri(rates)
        value = float(self.weights @ probits)
        if self.sampling is None:
            return Estimate(value, why=self.why)
        gradient = self.weights * np.sqrt(2 * np.pi) * np.exp(probits**2 / 2)  # for the delta method
        variance = float(gradient**2 @ (rates * (1 - rates) / self._effective_sizes))
        return t_interval(value, variance, self.sampling)
