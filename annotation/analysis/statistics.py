"""The statistics that every kind of task has. Each is computed when first asked for, or raises LeftOut."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from itertools import combinations
from typing import ClassVar

import numpy as np

from annotation.analysis.comparisons import Tested, corrected, letters
from annotation.analysis.crossed import NOTHING, Floats, Integers
from annotation.analysis.estimates import TOO_FEW, TOO_FEW_ITEMS, Estimate, Observations
from annotation.analysis.judgements import Judgements
from annotation.analysis.lengths import length_contrasts
from annotation.analysis.measures import LeftOut, Measure
from annotation.analysis.mixed.layout import effects_in_words
from annotation.analysis.mixed.scores import Contrast, ScoreModel
from annotation.analysis.observed import share
from annotation.analysis.percentages import Tally
from annotation.analysis.positions import position_statistics
from annotation.analysis.raters import FIXED, RANDOM
from annotation.analysis.reliability import krippendorff_alpha, with_the_rest
from annotation.design.cells import POOLED, About
from annotation.tasks import TASK_KINDS
from annotation.tasks.kind import TaskKind
from workspace.phrasing import counted, joined, listed

MOST_COMPARED = 50  # systems
NO_SHARED_CONDITION = "they share no condition"
ALPHA_OF_KRIPPENDORFF = Measure("krippendorff_alpha", "Krippendorff's alpha", 2, "")
Pair = tuple[str, str]
BySystem = dict[Measure, Callable[[], dict[str, Estimate]]]


@dataclass(frozen=True)
class Effect:
    system: str
    name: str
    lies: str  # "between" or "within" subjects


class TaskStatistics(ABC):
    """A task kind's statistics.py subclasses this as `Statistics`."""

    kind: ClassVar[str]
    presentation: str  # what a subject does, for the methods paragraph
    elicitation: ClassVar[str]  # the same in the datasheet's terms
    side_by_side: ClassVar[bool] = False  # whether an answer itself compares systems
    graded: ClassVar[bool] = False  # whether a score is a matter of degree
    no_difference: ClassVar[float] = 0  # in the pair measure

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

    @property
    def pair_measure(self) -> Measure:
        return self.measure.gaps

    @property
    def pair_note(self) -> str:
        return f"The difference is a minus b, in the {self.measure.words}."

    def further_measures(self) -> BySystem:
        """Return the observed measures besides the main one."""
        return {}

    def further_adjusted_measures(self) -> BySystem:
        """Return the measures that the model gives besides the main one."""
        return {}

    def further_reliability(self) -> dict[Measure, Callable[[], Estimate]]:
        return {}

    @property
    def amount(self) -> str:
        """Of answers, as a paper would count them."""
        return counted(len(self.judgements), "judgement")

    def highlights(self) -> list[str]:
        """For the summary."""
        return []

    @abstractmethod
    def conventions(self) -> list[str]:
        """What the reader of the scores must know."""

    @abstractmethod
    def say_pair(self, first: str, second: str, found: Estimate, p: str) -> str:
        """A clear difference, as a sentence."""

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

    def difference_of(self, found: Contrast) -> Estimate:
        """Estimate a difference of mean scores."""
        return found.of_ratings() if self.graded else found.of_rates()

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

    def cautions(self) -> list[str]:
        """Say what the reader must know before trusting the order of the systems."""
        if isinstance(self._standings, LeftOut):
            return [f"The scores and their order are only as observed, because {self._standings}."]
        said = self.cautions_on_design()
        with suppress(LeftOut):
            if pair := self._against_the_order:
                said.append(f"The difference between {joined(pair)} runs against the order of the scores.")
        return said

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

    def require_comparable(self) -> None:
        if len(self.judged) < 2:
            raise LeftOut("only one system was judged")
        if len(self.systems) > MOST_COMPARED:
            raise LeftOut(f"there are more than {MOST_COMPARED} systems")

    def compare(self, first: str, second: str, raters: str) -> Estimate:
        """Compare two systems that were judged, in the pair measure. Raises LeftOut if they can't be."""
        a, b = self.systems.index(first), self.systems.index(second)
        if not self.model.share_a_condition(a, b):
            raise LeftOut(NO_SHARED_CONDITION)
        found = self.difference_of(self.model.over_systems({a: 1, b: -1}, raters))
        return found.scaled(self.scale[1] - self.scale[0])

    def compared(self, first: str, second: str, raters: str) -> Estimate:
        """Compare any two systems. If they can't be, the estimate has only the reason."""
        if not (len(self.rows[first]) and len(self.rows[second])):
            return Estimate(why="one of them was not judged")
        try:
            return self.compare(first, second, raters)
        except LeftOut as reason:
            return Estimate(why=str(reason))

    def _pairs(self, raters: str) -> dict[Pair, Tested]:
        self.require_comparable()
        return corrected({pair: self.compared(*pair, raters) for pair in combinations(self.systems, 2)})

    @cached_property
    def pairs(self) -> dict[Pair, Tested]:
        return self._pairs(self.raters)

    @cached_property
    def pairs_for_these_raters(self) -> dict[Pair, Tested]:
        return self._pairs(FIXED)

    @cached_property
    def groups(self) -> dict[str, str]:
        """Each system's letters. Sharing one or not are both claims, so every pair must have been tested."""
        pairs = {pair: one for pair, one in self.pairs.items() if set(pair) <= set(self.judged)}
        if untested := [one.estimate.why for one in pairs.values() if one.p_holm is None]:
            is_general = len(untested) == len(pairs) and untested[0] == self.too_few
            raise LeftOut(self.too_few if is_general else "not every pair of systems could be compared")
        if self._against_the_order:
            raise LeftOut("a clear difference runs against the order of the scores")
        return letters(self.ordered, [pair for pair, one in pairs.items() if one.is_clear])

    @cached_property
    def _against_the_order(self) -> Pair | None:
        """A pair whose clear winner has the lower score, as in a circle of preferences."""
        for (first, second), one in self.pairs.items():
            is_ahead = (one.estimate.value or 0) > self.no_difference
            if one.is_clear and is_ahead != (self.ordered.index(first) < self.ordered.index(second)):
                return first, second
        return None

    def _effect(self, system: str, weights: Mapping[str, float]) -> Estimate:
        if not all(len(self.rows_for_model(system, condition)) for condition in weights):
            return Estimate(why="the system was not judged in each of its conditions")
        try:
            found = self.difference_of(self.over_conditions(system, weights))
        except LeftOut as reason:
            return Estimate(why=str(reason))
        return found.scaled(self.scale[1] - self.scale[0])

    def _subjects_in(self, system: str, conditions: Iterable[str]) -> Integers:
        return self.judgements.subject.codes[np.concatenate([self.rows_of(system, c) for c in conditions])]

    @cached_property
    def effects(self) -> dict[Effect, Tested]:
        contrasts, found = length_contrasts(self.conditions), {}
        for system in self.judged:
            for name, weights in contrasts.items():
                plus = self._subjects_in(system, (c for c in weights if weights[c] > 0))
                minus = self._subjects_in(system, (c for c in weights if weights[c] < 0))
                effect = Effect(system, name, "within" if np.isin(plus, minus).any() else "between")
                found[effect] = self._effect(system, weights)
        if all(one.p is None for one in found.values()):
            raise LeftOut(next(iter(found.values())).why)
        return corrected(found)

    @property
    def units(self) -> Integers:
        """What subjects may agree on."""
        return self.judgements.stimulus

    @property
    def questions(self) -> Integers:
        """What each of the `answer_values` answers."""
        return self.units

    @property
    def telling(self) -> np.ndarray:
        """The judgements that agreement is reckoned on."""
        return np.ones(len(self.judgements), bool)

    @property
    def level(self) -> str:
        """Of `answer_values`: nominal, ordinal or interval."""
        return "nominal"

    @property
    def answer_values(self) -> Floats | Integers:
        """For Krippendorff's alpha."""
        return self.judgements.answer.codes

    @property
    def leanings(self) -> Floats:
        """What subjects are correlated on."""
        return self.scores

    def reliability(self) -> dict[Measure, Callable[[], Estimate]]:
        def alpha() -> Estimate:
            parts = self.judgements.subject.codes, self.questions, self.answer_values
            subjects, units, answers = (part[self.telling] for part in parts)
            return Estimate(krippendorff_alpha(subjects, units, answers, self.level))

        return {ALPHA_OF_KRIPPENDORFF: alpha, **self.further_reliability(), **position_statistics(self)}

    @cached_property
    def agreement(self) -> dict[str, tuple[int, float | None]]:
        subject, rows = self.judgements.subject, self.telling
        found = with_the_rest(subject.codes[rows], self.units[rows], self.leanings[rows])
        return {subject.levels[code]: own for code, own in found.items()}


def statistics_class(kind: str) -> type[TaskStatistics]:
    return import_module(f"annotation.tasks.{kind}.statistics").Statistics
