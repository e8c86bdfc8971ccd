"""Each system's score in one task, as observed and as the mixed model adjusts it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from annotation.design.grid import POOLED, About
from annotation.stats.clustered import NOTHING, Floats, Integers
from annotation.stats.estimates import TOO_FEW, TOO_FEW_ITEMS, Estimate, Observations
from annotation.stats.judgements import Judgements
from annotation.stats.measures import LeftOut, Measure
from annotation.stats.mixed.layout import effects_in_words
from annotation.stats.mixed.scores import Contrast, ScoreModel
from annotation.stats.observed import share
from annotation.stats.percentages import Tally
from annotation.stats.raters import FIXED, RANDOM
from annotation.tasks import TASK_KINDS
from annotation.tasks.base.kind import TaskKind
from workspace.core.phrasing import listed


class SystemScores(ABC):
    """The part of a task's statistics that speaks of one system at a time."""

    kind: ClassVar[str]

    def __init__(
        self,
        judgements: Judgements,
        machine_answer: str,
        gold: str | None = None,
        rules: TaskKind | None = None,
        about: Mapping[str, About] | None = None,
        raters: str = RANDOM,
    ) -> None:
        self.judgements, self.machine_answer, self.gold = judgements, machine_answer, gold
        self.rules, self.about = rules or TASK_KINDS[self.kind], about or {}
        self.systems, self.conditions = judgements.system.levels, judgements.condition.levels
        # One rater is no sample of raters, so results can speak only of that one.
        self.raters = FIXED if judgements.subject.used == 1 else raters
        self._models_by_system: dict[str, ScoreModel] = {}

    @property
    @abstractmethod
    def measure(self) -> Measure:
        """The one that systems are ordered by, and that lengths are tested on."""

    @property
    def scale(self) -> tuple[float, float]:
        """That measure for a score of 0, and for a score of 1."""
        return 0, 100

    @property
    @abstractmethod
    def scores(self) -> Floats:
        """For each judgement, from 0 to 1. Tables put the system with the highest first."""

    @cached_property
    def rows(self) -> dict[str, Integers]:
        return {system: np.flatnonzero(self.judgements.system.is_(system)) for system in self.systems}

    @property
    def too_few(self) -> str:
        """Why an observed figure may have no interval."""
        return TOO_FEW_ITEMS if self.raters == FIXED else TOO_FEW

    def as_sampled(self, found: Observations) -> Observations:
        """Prepare scores for a plain mean's interval. With fixed raters, only the items are a sample."""
        return replace(found, subjects=found.items) if self.raters == FIXED else found

    def shares(self, scores: Floats, rows: np.ndarray | slice = slice(None)) -> list[Estimate]:
        """Return the plain mean of each column of the rows' scores."""
        return share(self.as_sampled(self.judgements.scored(scores, rows)))

    def rows_of(self, system: str, condition: str = POOLED) -> Integers:
        rows = self.rows[system]
        if condition == POOLED:
            return rows
        return rows[self.judgements.condition.codes[rows] == self.conditions.index(condition)]

    def rows_for_model(self, system: str, condition: str) -> Integers:
        """Return those of the rows that the model can use."""
        return self.rows_of(system, condition)

    @cached_property
    def tally(self) -> Tally:
        answers, counts, intervals = self.rules.answers(len(self.systems)), {}, {}
        for system in self.systems if answers else []:
            for condition in dict.fromkeys([*self.conditions, POOLED]):
                rows = self.rows_of(system, condition)
                chosen = (self.judgements.answer.codes[rows, None] == np.arange(len(answers))) * 1.0
                for answer, count, one in zip(answers, chosen.sum(0), self.shares(chosen, rows), strict=True):
                    counts[system, condition, answer] = int(count)
                    if one.low is not None and one.high is not None:
                        intervals[system, condition, answer] = 100 * one.low, 100 * one.high
        return Tally(self.systems, self.conditions, answers, counts, intervals)

    @cached_property
    def judged(self) -> list[str]:
        """The systems that have judgements."""
        if not len(self.judgements):
            raise LeftOut("there are no judgements")
        return [system for system, rows in self.rows.items() if len(rows)]

    @cached_property
    def model(self) -> ScoreModel:
        """The mixed model of all systems' scores."""
        return ScoreModel(self.judgements.scored(self.scores), self.judgements.system.codes)

    def model_of(self, system: str) -> ScoreModel:
        """Return the mixed model of one system's scores."""
        if system not in self._models_by_system:
            self._models_by_system[system] = self.new_model_of(system)
        return self._models_by_system[system]

    def new_model_of(self, system: str) -> ScoreModel:
        rows = self.rows[system]
        return ScoreModel(self.judgements.scored(self.scores[rows], rows), self.judgements.system.codes[rows])

    def model_of_conditions(self, system: str) -> ScoreModel:
        """Return a model that has the system's mean in each condition, if any can have it."""
        return self.model if self.model.layout.has_cell_means else self.model_of(system)

    def over_conditions(self, system: str, weights: Mapping[str, float]) -> Contrast:
        codes = {self.conditions.index(condition): weight for condition, weight in weights.items()}
        return self.model_of_conditions(system).over_conditions(
            self.systems.index(system), codes, self.raters
        )

    def mean_of(self, found: Contrast) -> Estimate:
        """Estimate one mean score."""
        return found.of_rates()

    def observed_score(self, rows: Integers) -> Estimate:
        return self.shares(self.scores[rows], rows)[0]

    def adjusted_score(self, system: str) -> Estimate:
        return self.mean_of(self.model.over_systems({self.systems.index(system): 1}, self.raters))

    def observed(self, system: str, condition: str = POOLED) -> Estimate:
        """Return the plain mean of the main measure. Where the model agrees, it has the model's interval."""
        with suppress(LeftOut):
            found = self.overall(system, condition)
            if found.value is not None and abs(found.value - (found.observed or 0)) < NOTHING:
                return replace(found, observed=None)
        worst, best = self.scale
        return self.observed_score(self.rows_of(system, condition)).scaled(best - worst, worst)

    def overall(self, system: str, condition: str = POOLED) -> Estimate:
        """Estimate the main measure, adjusted for who judged which items in which condition."""
        if not len(self.rows_for_model(system, condition)):
            return Estimate()
        if condition == POOLED or len(self.conditions) == 1:
            found = self.adjusted_score(system)
        else:
            found = self.mean_of(self.over_conditions(system, {condition: 1}))
        worst, best = self.scale
        plain = float(self.scores[self.rows_of(system, condition)].mean())
        return replace(found, p=None, observed=plain).scaled(best - worst, worst)

    def standing(self, system: str) -> float:
        """Return what systems are ordered by."""
        return self.adjusted_score(system).value or 0

    @cached_property
    def _standings(self) -> dict[str, float] | LeftOut:
        judged = self.judged
        try:
            return {system: self.standing(system) for system in judged}
        except LeftOut as reason:
            return reason

    @property
    def is_fitted(self) -> bool:
        return not isinstance(self._standings, LeftOut)

    @cached_property
    def ordered(self) -> list[str]:
        """The systems that were judged, the best first. If the model fails, `cautions` says so."""
        standing = self._standings
        if isinstance(standing, LeftOut):
            standing = {system: self.scores[self.rows[system]].mean() for system in self.judged}
        return sorted(standing, key=lambda system: -round(standing[system], 7))

    @property
    def allows_for_conditions(self) -> bool:
        """Whether all adjusted scores are over the same mix of conditions."""
        layout = self.model.layout
        return layout.shape[1] > 1 and (
            not layout.has_cell_means or bool(layout.shared_by(np.unique(layout.systems)))
        )

    @property
    def adjusts_for(self) -> str:
        """What an adjusted estimate allows for, in words."""
        return "who judged which items" + " in which condition" * self.allows_for_conditions

    def models_in_words(self) -> list[str]:
        """Name the effects that the models of these data have, for the methods paragraph."""
        if not len(self.judgements):
            return []
        return [f"The model of {self.kind} had {effects_in_words(self.model.layout)}."]

    def cautions_on_design(self) -> list[str]:
        layout = self.model.layout
        if layout.counts.all():
            return []
        shared = [
            self.conditions[code]
            for code in self.model.conditions_of_mean(self.systems.index(self.judged[0]))
        ]
        if layout.sets.any() or (layout.has_cell_means and not shared):
            return [
                "No condition has all the systems, so their scores and order also reflect their conditions. "
                "A pair is compared only in the conditions that it shares."
            ]
        if not layout.has_cell_means:
            return ["Not every system was judged in every condition, so each is taken to affect all alike."]
        return [
            "Not every system was judged in every condition. Adjusted scores are over those that all share "
            f"({listed(shared)}), and each pair is compared in those that it shares."
        ]
