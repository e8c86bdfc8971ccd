"""The linear mixed model of scores from 0 to 1, and the adjusted means and differences that it gives."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annotation.stats.clustered import NOTHING, Floats, Integers, numbered
from annotation.stats.estimates import Observations
from annotation.stats.measures import LeftOut
from annotation.stats.mixed import reml
from annotation.stats.mixed.contrasts import Contrast, Groups
from annotation.stats.mixed.exposure import Exposure
from annotation.stats.mixed.layout import Conditions, Degrees, Layout
from annotation.stats.mixed.means import CONFOUNDED, Means, too_few
from annotation.stats.mixed.threads import one_thread
from annotation.stats.raters import FIXED

# Exposure is heeded if the change that it makes is significant at 10% and is a fifth of a standard error,
# unless the data hold so little within subjects and items that the standard error would double.
SUSPECT, MATERIAL, MOST_ADDED = 1.645**2, 0.2**2, 3


@dataclass(frozen=True)
class Summary:
    """Some groups of judgements, such as the systems, with their adjusted means."""

    raters: str
    groups: Groups
    means: Means
    changes: Floats  # in each mean, within subjects and items alone
    covariance: Floats  # of those changes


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
        self._summaries: dict[tuple, Summary] = {}
        self._centre = self.scores.mean()

    def _fitted(self) -> reml.Fit:
        return reml.fit(self.layout.design, self.scores - self._centre)

    def share_a_condition(self, first: int, second: int) -> bool:
        return bool(self.layout.shared_by(np.searchsorted(self._systems, [first, second])))

    def conditions_of_mean(self, system: int) -> list[int]:
        """Return the conditions that a system's mean is over, if the grid has gaps and its set shares any."""
        return self._conditions[list(self.layout.scope(np.searchsorted(self._systems, [system])))].tolist()

    def over_systems(self, weights: Mapping[int, float], raters: str) -> Contrast:
        """Weigh some systems' means, each over the same mix of conditions."""
        layout, places = self.layout, np.searchsorted(self._systems, list(weights))
        summary = self._summary(layout.scope(places), raters, layout.team_of(places))
        among = layout.degrees if len(places) == 1 else layout.degrees_of_difference
        found = self._contrast(summary, places, np.array(list(weights.values()), float), among)
        return replace(found, observed=float(found.weights @ self._observed[places]))

    def over_conditions(self, system: int, weights: Mapping[int, float], raters: str) -> Contrast:
        """Weigh one system's means in some conditions, in each of which it must have been judged."""
        if not (layout := self.layout).has_cell_means:
            raise LeftOut("each condition needs at least two subjects and two items")
        own = np.searchsorted(self._systems, [system])
        cells = own * layout.shape[1] + np.searchsorted(self._conditions, list(weights))
        summary, places = self._summary(None, raters, layout.team_of(own)), np.flatnonzero(layout.counts)
        return self._contrast(
            summary, places.searchsorted(cells), np.array(list(weights.values()), float), layout.degrees
        )

    @cached_property
    def _observed(self) -> Floats:
        return np.bincount(self.layout.systems, self.scores) / self.layout.counts.sum(1)

    def _summary(self, scope: Conditions | None, raters: str, team: int | None) -> Summary:
        """Summarise each system over these conditions or, for None, each system in each condition."""
        key = scope, raters, team if raters == FIXED else None
        if key not in self._summaries:
            self._summaries[key] = self._summarised(*key)
        return self._summaries[key]

    @one_thread()
    def _summarised(self, scope: Conditions | None, raters: str, team: int | None) -> Summary:
        layout, fit = self.layout, self.fit
        if scope is None:
            cells, codes = layout.coding, numbered(layout.cells)
        else:  # judgements in other conditions form a last group, of no use but to the pooled variance
            cells = layout.averaging(scope)
            elsewhere = (cells.sum(1)[layout.cells] == 0) & (cells.sum(0)[layout.systems] > 0)
            codes = np.where(elsewhere, layout.shape[0], layout.systems)
        means = Means(fit, layout.coding.T @ cells, cells, layout.fixed_raters(raters, team))
        groups = Groups(codes, layout, self.scores, fit.residuals)
        return Summary(raters, groups, means, *self._exposure.changes(means.targets))

    def _contrast(self, summary: Summary, places: Integers, weights: Floats, among: Degrees) -> Contrast:
        groups, means, sizes = summary.groups, summary.means, summary.groups.sizes[places]
        parts = means.variance_parts(np.bincount(places, weights, len(means.values)).astype(float))
        why, loads = (
            too_few(groups.subjects[places], groups.items[places], summary.raters),
            weights**2 / sizes,
        )
        if sampling := None if why else means.sampling(parts, among):
            # Welch's rule, so that a small group doesn't borrow a large one's certainty.
            most = loads.sum() ** 2 / (loads**2 @ (1 / (sizes - 1)))
            sampling = replace(sampling, degrees=min(sampling.degrees, most))
        varies = not self.fit.is_unanimous and groups.pooled > NOTHING**2
        found = Contrast(
            weights=weights,
            means=means.values[places] + self._centre,
            observed=float(weights @ groups.means[places]),
            sizes=sizes,
            variances=groups.variances[places],
            noisiness=groups.noisiness[places],
            dispersions=groups.dispersions[places],
            least_design_effects=groups.least_design_effects(of_subjects=summary.raters != FIXED)[places],
            step=self._step,
            design_effect=parts.sum() / (groups.pooled * loads.sum()) if varies else 1,
            pooled=groups.pooled,
            sampling=sampling,
            why=why or CONFOUNDED,
        )
        changes, added = (
            summary.changes[places],
            weights @ summary.covariance[np.ix_(places, places)] @ weights,
        )
        is_suspect = (weights @ changes) ** 2 > max(SUSPECT * added, MATERIAL * parts.sum())
        if not (varies and sampling and is_suspect and added < MOST_ADDED * parts.sum()):
            return found
        design_effect = found.design_effect * (1 + added / parts.sum())
        return replace(found, within=replace(found, means=found.means + changes, design_effect=design_effect))

    @cached_property
    def _exposure(self) -> Exposure:
        return Exposure(self.fit, self.layout)
