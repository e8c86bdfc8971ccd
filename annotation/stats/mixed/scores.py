"""This module fits the linear mixed model of scores from 0 to 1, for adjusted means and differences."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annotation.stats.arrays import EPSILON, Floats, Integers, factorize
from annotation.stats.estimates import LeftOut
from annotation.stats.judgements import Observations
from annotation.stats.mixed import reml
from annotation.stats.mixed.contrasts import Contrast, Groups
from annotation.stats.mixed.exposure import Exposure
from annotation.stats.mixed.layout import Conditions, Degrees, Layout
from annotation.stats.mixed.means import CONFOUNDED, Means, why_no_interval
from annotation.stats.mixed.model import MixedModel
from annotation.stats.mixed.threads import one_thread

# Exposure is heeded if the change that it makes is significant at 10% and is a fifth of a standard error,
# unless the data hold so little within subjects and items that the standard error would double.
SUSPECT, MATERIAL, MOST_ADDED = 1.645**2, 0.2**2, 3


@dataclass(frozen=True)
class Summary:
    """A summary holds some groups of judgements, such as the systems, with their adjusted means."""

    groups: Groups
    means: Means
    changes: Floats  # in each mean, within subjects and items alone
    covariance: Floats  # of those changes


class ScoreModel(MixedModel[Summary]):
    """This linear mixed model has fixed effects of systems and conditions.

    Its random effects are of subjects, of items, and of each of those by system.

    Systems and conditions go by the caller's numbers. Without `systems`, all scores are of system 0.
    `step` is the least that an answer can differ by, and by default the least that two scores do.
    """

    def __init__(self, data: Observations, systems: Integers | None = None, step: float = 0) -> None:
        self.scores = data.scores[:, 0]
        self._step = step or float(np.diff(np.unique(self.scores.round(9))).min(initial=1))
        self._systems, codes = np.unique(0 * data.items if systems is None else systems, return_inverse=True)
        self._conditions, conditions = np.unique(data.conditions, return_inverse=True)
        self._centre = self.scores.mean()
        super().__init__(Layout(data.subjects, data.items, codes, conditions))

    def _fitted(self) -> reml.Fit:
        return reml.fit(self.layout.design, self.scores - self._centre)

    def share_a_condition(self, first: int, second: int) -> bool:
        """Say whether two systems were both judged in some condition."""
        return bool(self.layout.shared_by(self._systems.searchsorted([first, second])))

    def conditions_of_mean(self, system: int) -> list[int]:
        """Return the conditions that a system's mean is over, if the grid has gaps and its set shares any."""
        return self._conditions[list(self.layout.scope(self._systems.searchsorted([system])))].tolist()

    def system_contrast(self, weights: Mapping[int, float], raters: str) -> Contrast:
        """Return a contrast of systems' adjusted means, each over the same mix of conditions."""
        layout, places = self.layout, self._systems.searchsorted(list(weights))
        summary = self._summary(raters, places, layout.scope(places))
        among = layout.degrees if len(places) == 1 else layout.degrees_of_difference
        contrast = self._contrast(summary, places, np.fromiter(weights.values(), float), among, raters)
        return replace(contrast, observed=float(contrast.weights @ self._observed[places]))

    def condition_contrast(self, system: int, weights: Mapping[int, float], raters: str) -> Contrast:
        """Return a contrast of one system's means in some conditions, each of which it was judged in."""
        if not (layout := self.layout).has_cell_means:
            raise LeftOut("each condition needs at least two subjects and two items")
        place = self._systems.searchsorted([system])
        cells = place * layout.shape[1] + self._conditions.searchsorted(list(weights))
        summary, places = (
            self._summary(raters, place, None),
            np.flatnonzero(layout.counts).searchsorted(cells),
        )
        return self._contrast(summary, places, np.fromiter(weights.values(), float), layout.degrees, raters)

    @cached_property
    def _observed(self) -> Floats:
        """Return each system's plain mean score."""
        return np.bincount(self.layout.systems, self.scores) / self.layout.counts.sum(1)

    @one_thread()
    def _summarise(self, scope: Conditions | None, fixed_raters: np.ndarray | None) -> Summary:
        """Summarise each system over these conditions or, for None, each system in each condition."""
        layout, fit = self.layout, self.fit
        if scope is None:
            cells, codes = layout.coding, factorize(layout.cells)
        else:  # judgements in other conditions form a last group, of no use but to the pooled variance
            cells = layout.averaging(scope)
            elsewhere = (cells.sum(1)[layout.cells] == 0) & (cells.sum(0)[layout.systems] > 0)
            codes = np.where(elsewhere, layout.shape[0], layout.systems)
        means = Means(fit, layout.coding.T @ cells, cells, fixed_raters)
        groups = Groups(codes, layout, self.scores, fit.residuals, random_raters=fixed_raters is None)
        return Summary(groups, means, *self._exposure.changes(means.targets))

    def _contrast(
        self, summary: Summary, places: Integers, weights: Floats, among: Degrees, raters: str
    ) -> Contrast:
        """Weigh the groups at these places, with the estimate within subjects and items if that differs."""
        groups, means, sizes = summary.groups, summary.means, summary.groups.sizes[places]
        parts = means.variance_parts(np.bincount(places, weights, len(means.values)).astype(float))
        variance, loads = parts.sum(), weights**2 / sizes
        why = why_no_interval(groups.subjects[places], groups.items[places], raters)
        if sampling := None if why else means.sampling(parts, among):
            # Welch's rule, so that a small group doesn't borrow a large one's certainty.
            welch = loads.sum() ** 2 / (loads**2 @ (1 / (sizes - 1)))
            sampling = replace(sampling, degrees=min(sampling.degrees, welch))
        varies = not self.fit.is_unanimous and groups.pooled > EPSILON**2
        design_effect = variance / (groups.pooled * loads.sum()) if varies else 1
        adjusted, observed = means.values[places] + self._centre, float(weights @ groups.means[places])
        contrast = Contrast(
            groups,
            places,
            weights,
            adjusted,
            observed,
            self._step,
            design_effect,
            sampling,
            why or CONFOUNDED,
        )
        changes = summary.changes[places]
        added = weights @ summary.covariance[np.ix_(places, places)] @ weights
        is_suspect = (weights @ changes) ** 2 > max(SUSPECT * added, MATERIAL * variance)
        if not (varies and sampling and is_suspect and added < MOST_ADDED * variance):
            return contrast
        within = replace(
            contrast, means=adjusted + changes, design_effect=design_effect * (1 + added / variance)
        )
        return replace(contrast, within=within)

    @cached_property
    def _exposure(self) -> Exposure:
        return Exposure(self.fit, self.layout)
