"""The linear mixed model of scores from 0 to 1, and the adjusted means and differences that it gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from annotation.analysis.crossed import NOTHING, Floats, Integers
from annotation.analysis.estimates import Estimate, Observations, Sampling
from annotation.analysis.measures import LeftOut
from annotation.analysis.mixed import reml
from annotation.analysis.mixed.exposure import Exposure
from annotation.analysis.mixed.intervals import score_interval, t_interval
from annotation.analysis.mixed.layout import Layout, units_in
from annotation.analysis.mixed.means import CONFOUNDED, Means, too_few
from annotation.analysis.mixed.threads import one_thread
from annotation.analysis.raters import FIXED

BORROWED = 5  # judgements' worth of the pooled variance that a group's own variance is steadied with
# Exposure is heeded if the change that it makes is significant at 10% and is a fifth of a standard error,
# unless the data hold so little within subjects and items that the standard error would double.
SUSPECT, MATERIAL, MOST_ADDED = 1.645**2, 0.2**2, 3


class Groups:
    """The observed size, mean and variance of each system, or of each system in each condition."""

    def __init__(self, groups: Integers, layout: Layout, scores: Floats) -> None:
        self.sizes = np.bincount(groups)
        self.subjects, self.items = (units_in(groups, units) for units in (layout.subjects, layout.items))
        self.means = np.bincount(groups, scores) / self.sizes
        squares = np.bincount(groups, (scores - self.means[groups]) ** 2)
        self.pooled = squares.sum() / len(scores)
        self.variances = (squares + BORROWED * self.pooled) / (self.sizes + BORROWED)
        # A dispersion is a variance over that of a yes or no with the same mean: 1 for those, and else less.
        binomial = self.sizes * self.means * (1 - self.means)
        common = squares.sum() / binomial.sum() if binomial.sum() > NOTHING else 1
        self.dispersions = (squares + BORROWED / 4 * common) / (binomial + BORROWED / 4)


@dataclass(frozen=True)
class Contrast:
    """A weighted sum of some groups' adjusted means. Each array has an entry for each of those groups."""

    weights: Floats
    means: Floats
    observed: float
    sizes: Integers
    variances: Floats
    dispersions: Floats
    step: float  # the least that a score was seen to differ by
    design_effect: float  # the model's variance over that of independent judgements
    pooled: float
    sampling: Sampling | None
    why: str  # there is no sampling
    # The same from within subjects and items alone, where uneven exposure to the systems changes it.
    within: "Contrast | None" = None

    def _covering(self, estimate: Callable[["Contrast"], Estimate], null: float = 0) -> Estimate:
        """Widen the interval and weaken the test, so that both hold within subjects and items too."""
        own, other = estimate(self), estimate(self.within) if self.within else Estimate()
        if own.low is None or own.high is None or other.low is None or other.high is None:
            return own
        agree = ((own.value or 0) > null) == ((other.value or 0) > null)
        p = max(own.p or 0, other.p or 0) if agree else 1.0
        return replace(own, low=min(own.low, other.low), high=max(own.high, other.high), p=p, is_widened=True)

    def of_rates(self, null: float = 0) -> Estimate:
        """Estimate it for scores that vary less near their ends, as rates do."""
        return self._covering(lambda one: one._of_rates(null), null)

    def of_ratings(self) -> Estimate:
        """Estimate it as lme4 does, but more widely if the smaller group is the one that varies more."""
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
        return 1 / np.maximum(self.dispersions * self.design_effect / self.sizes, least)

    def _of_rates(self, null: float) -> Estimate:
        if self.sampling is None:
            return Estimate(float(self.weights @ self._rates), observed=self.observed, why=self.why)
        sides = (one.tolist() for one in (self._rates, self._effective_sizes, self.weights))
        return replace(score_interval(*sides, self.sampling, null), observed=self.observed)  # type: ignore[call-arg]

    def _of_ratings(self) -> Estimate:
        value, loads = float(self.weights @ self.means), self.weights**2 / self.sizes
        if self.sampling is None:
            return Estimate(value, observed=self.observed, why=self.why)
        independent = max(float(loads @ self.variances), loads.sum() * self.pooled * (len(loads) > 1))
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


class ScoreModel(reml.MixedModel):
    """Has fixed effects of systems and conditions, and random ones of subjects, items, and each by system.

    Systems and conditions go by the caller's numbers. Without `systems`, all scores are of system 0.
    `step` is the least that an answer can differ by, and by default the least that two scores do.
    """

    def __init__(self, found: Observations, systems: Integers | None = None, step: float = 0) -> None:
        self.scores = found.scores[:, 0]
        self._step = step or float(np.diff(np.unique(self.scores.round(9))).min(initial=1))
        self._systems, own = np.unique(0 * found.items if systems is None else systems, return_inverse=True)
        self._conditions, conditions = np.unique(found.conditions, return_inverse=True)
        self.layout = Layout(found.subjects, found.items, own, conditions)
        self._means: dict[tuple[bool, str], Means] = {}
        self._changes: dict[Means, tuple[Floats, Floats]] = {}
        self._centre = self.scores.mean()

    def _fitted(self) -> reml.Fit:
        return reml.fit(self.layout.design, self.scores - self._centre)

    def share_a_condition(self, first: int, second: int) -> bool:
        return bool(self.layout.counts[np.searchsorted(self._systems, [first, second])].all(0).any())

    def over_systems(self, weights: Mapping[int, float], raters: str) -> Contrast:
        """Weigh some systems' means, each over the same mix of conditions."""
        places = np.searchsorted(self._systems, list(weights))
        return self._contrast(places, list(weights.values()), raters, by_cell=False)

    def over_conditions(self, system: int, weights: Mapping[int, float], raters: str) -> Contrast:
        """Weigh one system's means in some conditions, in each of which it must have been judged."""
        if not self.layout.has_cell_means:
            raise LeftOut("each condition needs at least two subjects and two items")
        first = np.searchsorted(self._systems, system) * len(self._conditions)
        places = first + np.searchsorted(self._conditions, list(weights))
        return self._contrast(places, list(weights.values()), raters, by_cell=True)

    @cached_property
    def _system_groups(self) -> Groups:
        return Groups(self.layout.systems, self.layout, self.scores)

    @cached_property
    def _cell_groups(self) -> Groups:
        return Groups(self.layout.cells, self.layout, self.scores)

    def _adjusted(self, by_cell: bool, raters: str) -> Means:
        if (by_cell, raters) not in self._means:
            layout = self.layout
            cells = np.eye(layout.counts.size) if by_cell else layout.averaging
            found = Means(self.fit, layout.coding.T @ cells, cells, these_raters=raters == FIXED)
            self._means[by_cell, raters] = found
        return self._means[by_cell, raters]

    @one_thread()
    def _contrast(self, places: Integers, given: list[float], raters: str, *, by_cell: bool) -> Contrast:
        means, groups = self._adjusted(by_cell, raters), self._cell_groups if by_cell else self._system_groups
        weights, sizes = np.array(given, float), groups.sizes[places]
        parts = means.variance_parts(np.bincount(places, weights, len(means.values)).astype(float))
        loads = weights**2 / sizes
        among = self.layout.degrees if by_cell or len(places) == 1 else self.layout.degrees_of_difference
        sampling, why = None, too_few(groups.subjects[places], groups.items[places], raters)
        if not why:
            sampling = means.sampling(parts, among)
        if sampling:  # Welch's rule, so that a small group doesn't borrow a large one's certainty
            most = loads.sum() ** 2 / (loads**2 @ (1 / (sizes - 1)))
            sampling = replace(sampling, degrees=min(sampling.degrees, most))
        varies = not self.fit.is_unanimous and groups.pooled > NOTHING**2
        found = Contrast(
            weights,
            means.values[places] + self._centre,
            float(weights @ groups.means[places]),
            sizes,
            groups.variances[places],
            groups.dispersions[places],
            self._step,
            parts.sum() / (groups.pooled * loads.sum()) if varies else 1,
            groups.pooled,
            sampling,
            why or CONFOUNDED,
        )
        if not (varies and sampling):
            return found
        if means not in self._changes:
            self._changes[means] = self._exposure.changes(means.targets)
        changes, covariance = self._changes[means][0][places], self._changes[means][1][np.ix_(places, places)]
        change, added = (weights @ changes) ** 2, weights @ covariance @ weights
        if change < max(SUSPECT * added, MATERIAL * parts.sum()) or added > MOST_ADDED * parts.sum():
            return found
        design_effect = found.design_effect * (1 + added / parts.sum())
        return replace(found, within=replace(found, means=found.means + changes, design_effect=design_effect))

    @cached_property
    def _exposure(self) -> Exposure:
        return Exposure(self.fit, self.layout)
