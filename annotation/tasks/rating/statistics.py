"""This module scores ratings by their means."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from annotation.stats.arrays import Floats, Integers
from annotation.stats.estimates import Estimate
from annotation.stats.measures import Measure
from annotation.stats.mixed.scores import Contrast
from annotation.stats.observed import mean_contrast
from annotation.tasks.base.scales import SCALES
from annotation.tasks.base.statistics import BySystem, TaskStatistics
from annotation.tasks.rating.rules import RatingRules

MEAN = Measure("mean", "mean rating", 2, "")
LOG_MEAN = Measure("mean_log", "mean log rating", 2, "")
GEOMETRIC_MEAN = Measure("geometric_mean", "geometric mean", 1, "")


class RatingStatistics(TaskStatistics):
    """These statistics give mean ratings. Magnitudes are analysed as logarithms."""

    rules: RatingRules
    graded = True
    comparative = "was rated higher than"
    elicitation = "direct quality estimation"

    @property
    def presentation(self) -> str:
        together = "all systems' texts for each item together, in one condition"
        shown = together if self.rules.together else "one text at a time, assigned by a Latin square"
        points = f" of {self.rules.points} points" if self.rules.scale == "likert" else ""
        return f"rated {shown}, {SCALES[self.rules.scale]}{points}"

    @property
    def level(self) -> str:
        return "ordinal" if self.rules.scale == "likert" else "interval"

    @property
    def measure(self) -> Measure:
        return LOG_MEAN if self.rules.scale == "magnitude" else MEAN

    @cached_property
    def _values(self) -> Floats:
        values = np.array(self.judgements.answer.levels, float)[self.judgements.answer.codes]
        return np.log(values) if self.rules.scale == "magnitude" else values

    @cached_property
    def scale(self) -> tuple[float, float]:
        if self.rules.scale != "magnitude":
            return self.rules.ends
        known = self._values if len(self._values) else np.zeros(1)
        return float(known.min()) - 0.5, float(known.max()) + 0.5

    @cached_property
    def scores(self) -> Floats:
        return (self._values - self.scale[0]) / (self.scale[1] - self.scale[0])

    @property
    def answer_values(self) -> Floats | Integers:
        return self.scores

    def mean_of(self, contrast: Contrast) -> Estimate:
        """Estimate one mean. Only a Likert scale's ends are near enough to bend the interval."""
        if self.rules.scale == "likert":
            return contrast.rate_estimate()
        return contrast.rating_estimate().mapped(self._on_the_scale)

    def observed_score(self, rows: Integers) -> Estimate:
        if self.rules.scale == "likert":
            return super().observed_score(rows)
        observations = self.as_sampled(self.judgements.scored(self.scores[rows], rows))
        return replace(mean_contrast([observations], [1])[0], p=None).mapped(self._on_the_scale)

    def _on_the_scale(self, score: float) -> float:
        """Clip a score to the scale's ends, which magnitudes don't have."""
        return score if self.rules.scale == "magnitude" else min(max(score, 0), 1)

    def extra_measures(self) -> BySystem:
        return self._geometric_means(self.observed)

    def extra_adjusted_measures(self) -> BySystem:
        return self._geometric_means(self.adjusted)

    def _geometric_means(self, mean_log: Callable[[str], Estimate]) -> BySystem:
        if self.rules.scale != "magnitude":
            return {}
        return {
            GEOMETRIC_MEAN: lambda: {system: mean_log(system).mapped(math.exp) for system in self.ordered}
        }

    def conventions(self) -> list[str]:
        if self.rules.scale == "magnitude":
            return ["Magnitudes are analysed as natural logarithms, so a difference of 0.69 is a doubling."]
        return ["Means take the scale's steps as equal, and subjects' ratings are not standardised."]
