import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from annotation.stats.clustered import Floats, Integers
from annotation.stats.estimates import Estimate
from annotation.stats.measures import Measure
from annotation.stats.mixed.scores import Contrast
from annotation.stats.observed import unbounded
from annotation.tasks.base.statistics import BySystem, TaskStatistics
from annotation.tasks.rating.kind import SCALES

MEAN = Measure("mean", "mean rating", 2, "")
LOG_MEAN = Measure("mean_log", "mean log rating", 2, "")
GEOMETRIC_MEAN = Measure("geometric_mean", "geometric mean", 1, "")


class Statistics(TaskStatistics):
    kind = "rating"
    graded = True
    elicitation = "direct quality estimation"

    @property
    def _scale(self) -> str:
        return self.rules.options.scale

    @property
    def presentation(self) -> str:  # type: ignore[override]
        together = "all systems' texts for each item together, in one condition"
        shown = together if self.rules.options.together else "one text at a time, assigned by a Latin square"
        points = f" of {self.rules.options.points} points" if self._scale == "likert" else ""
        return f"rated {shown}, {SCALES[self._scale]}{points}"

    @property
    def level(self) -> str:
        return "ordinal" if self._scale == "likert" else "interval"

    @property
    def measure(self) -> Measure:
        return LOG_MEAN if self._scale == "magnitude" else MEAN

    @cached_property
    def _values(self) -> Floats:
        values = np.array(self.judgements.answer.levels, float)[self.judgements.answer.codes]
        return np.log(values) if self._scale == "magnitude" else values

    @cached_property
    def scale(self) -> tuple[float, float]:
        if self._scale != "magnitude":
            return self.rules.ends  # type: ignore[attr-defined]
        known = self._values if len(self._values) else np.zeros(1)
        return float(known.min()) - 0.5, float(known.max()) + 0.5

    @cached_property
    def scores(self) -> Floats:
        return (self._values - self.scale[0]) / (self.scale[1] - self.scale[0])

    @property
    def answer_values(self) -> Floats | Integers:
        return self.scores

    def mean_of(self, found: Contrast) -> Estimate:
        """Only a Likert scale's ends are near enough to bend the interval."""
        if self._scale == "likert":
            return found.of_rates()
        return found.of_ratings().mapped(self._on_the_scale)

    def observed_score(self, rows: Integers) -> Estimate:
        if self._scale == "likert":
            return super().observed_score(rows)
        found = self.as_sampled(self.judgements.scored(self.scores[rows], rows))
        return replace(unbounded([found], [1])[0], p=None).mapped(self._on_the_scale)

    def _on_the_scale(self, score: float) -> float:
        return score if self._scale == "magnitude" else min(max(score, 0), 1)

    def further_measures(self) -> BySystem:
        return self._geometric_means(self.observed)

    def further_adjusted_measures(self) -> BySystem:
        return self._geometric_means(self.overall)

    def _geometric_means(self, mean_log: Callable[[str], Estimate]) -> BySystem:
        if self._scale != "magnitude":
            return {}
        return {
            GEOMETRIC_MEAN: lambda: {system: mean_log(system).mapped(math.exp) for system in self.ordered}
        }

    def conventions(self) -> list[str]:
        if self._scale == "magnitude":
            return ["Magnitudes are analysed as natural logarithms, so a difference of 0.69 is a doubling."]
        return ["Means take the scale's steps as equal, and subjects' ratings are not standardised."]

    def say_pair(self, first: str, second: str, found: Estimate, p: str) -> str:
        return f"{first} was rated higher than {second}, by {self.pair_measure.said(found, p)}."
