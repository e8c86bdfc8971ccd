"""The statistics that every kind of task has. Each is computed when first asked for, or raises LeftOut."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import combinations
from typing import ClassVar

import numpy as np

from annotation.analysis.comparisons import Tested, corrected, letters
from annotation.analysis.crossed import Floats, Integers, combined
from annotation.analysis.estimates import Estimate, Observations, contrast, levelled, share
from annotation.analysis.judgements import Judgements
from annotation.analysis.lengths import length_contrasts
from annotation.analysis.measures import LeftOut, Measure
from annotation.analysis.percentages import Tally
from annotation.analysis.positions import position_statistics
from annotation.analysis.raters import RANDOM
from annotation.analysis.reliability import krippendorff_alpha, with_the_rest
from annotation.design.cells import POOLED, About
from annotation.tasks import TASK_KINDS
from annotation.tasks.kind import TaskKind
from workspace.phrasing import counted

MOST_COMPARED = 50  # systems
LOPSIDED = 0.1  # by so much may two systems' shares of a condition, or of a rival, differ unremarked
TOO_FEW = "an interval needs at least two subjects and two items"
ALPHA_OF_KRIPPENDORFF = Measure("krippendorff_alpha", "Krippendorff's alpha", 2, "")
Pair = tuple[str, str]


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
    indirect: ClassVar[bool] = False  # whether a pair is also judged by how each fared against others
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
        self.raters = raters
        self.judgements, self.machine_answer, self.gold = judgements, machine_answer, gold
        self.rules, self.about = rules or TASK_KINDS[self.kind], about or {}
        self.systems, self.conditions = judgements.system.levels, judgements.condition.levels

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

    @property
    def pair_span(self) -> float:
        """The pair measure for each unit of the sides' scores."""
        return 100 if self.side_by_side else self.scale[1] - self.scale[0]

    def pair_sides(self, first: str, second: str) -> list[Observations]:
        """The scores that compare two systems: one for each, or one side that is tested against a half."""
        return self.for_contrast([self.observed(first), self.observed(second)], [1, -1])

    @classmethod
    def for_contrast(cls, sides: list[Observations], weights: list[float]) -> list[Observations]:
        return levelled(sides, weights) if cls.graded else sides

    def further_measures(self) -> dict[Measure, Callable[[], dict[str, Estimate]]]:
        """Each by system."""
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

    def observed(self, system: str, condition: str = POOLED) -> Observations:
        return self._in(self.judgements.scored(self.scores[self.rows[system]], self.rows[system]), condition)

    def _in(self, found: Observations, condition: str) -> Observations:
        return (
            found
            if condition == POOLED
            else found.where(found.conditions == self.conditions.index(condition))
        )

    @cached_property
    def tally(self) -> Tally:
        answers, counts, intervals = self.rules.answers(len(self.systems)), {}, {}
        for system, rows in self.rows.items() if answers else []:
            chosen = self.judgements.answer.codes[rows, None] == np.arange(len(answers))
            found = self.judgements.scored(chosen * 1.0, rows)
            for condition in dict.fromkeys([*self.conditions, POOLED]):
                own = self._in(found, condition)
                for answer, count, one in zip(answers, own.scores.sum(0), share(own), strict=True):
                    counts[system, condition, answer] = int(count)
                    if one.low is not None and one.high is not None:
                        intervals[system, condition, answer] = 100 * one.low, 100 * one.high
        return Tally(self.systems, self.conditions, answers, counts, intervals)

    def overall(self, system: str, condition: str = POOLED) -> Estimate:
        worst, best = self.scale
        return share(self.observed(system, condition))[0].scaled(best - worst, worst)

    @cached_property
    def judged(self) -> list[str]:
        """The systems that have judgements."""
        if not len(self.judgements):
            raise LeftOut("there are no judgements")
        return [system for system, rows in self.rows.items() if len(rows)]

    def standing(self) -> dict[str, float]:
        """What systems are ordered by."""
        return {system: self.scores[self.rows[system]].mean() for system in self.judged}

    @cached_property
    def ordered(self) -> list[str]:
        """The systems that were judged, the best first."""
        standing = self.standing()
        return sorted(standing, key=lambda system: -round(standing[system], 12))

    def cautions(self) -> list[str]:
        """What in these data could make a comparison of systems mislead."""
        condition, size = self.judgements.condition.codes, len(self.conditions)
        counts = np.array([np.bincount(condition[self.rows[s]], minlength=size) for s in self.judged])
        if np.ptp(counts / counts.sum(1, keepdims=True), axis=0).max() <= LOPSIDED:
            return []
        return [
            "The systems were judged in different mixes of conditions, so a difference between them may be "
            "one between conditions. Compare them within a condition."
        ]

    def require_comparable(self) -> None:
        if len(self.judged) < 2:
            raise LeftOut("only one system was judged")
        if len(self.systems) > MOST_COMPARED:
            raise LeftOut(f"there are more than {MOST_COMPARED} systems")

    def compare(self, first: str, second: str) -> Estimate:
        return self.directly(first, second)

    def directly(self, first: str, second: str) -> Estimate:
        return compared(self.pair_sides(first, second))[0].scaled(self.pair_span)

    @cached_property
    def pairs(self) -> dict[Pair, Tested]:
        self.require_comparable()
        return corrected({pair: self.compare(*pair) for pair in combinations(self.systems, 2)})

    @cached_property
    def groups(self) -> dict[str, str]:
        if all(one.p_holm is None for one in self.pairs.values()):
            raise LeftOut(TOO_FEW)
        return letters(self.ordered, [pair for pair, one in self.pairs.items() if one.is_clear])

    @cached_property
    def effects(self) -> dict[Effect, Tested]:
        contrasts, found = length_contrasts(self.conditions), {}
        for system in self.judged:
            whole = self.observed(system)
            for name, weights in contrasts.items():
                sides = [self._in(whole, condition) for condition in weights]
                [estimate] = contrast(self.for_contrast(sides, [*weights.values()]), [*weights.values()])
                effect = Effect(system, name, _where_it_lies(sides, list(weights.values())))
                found[effect] = estimate.scaled(self.scale[1] - self.scale[0])
        if all(one.p is None for one in found.values()):
            raise LeftOut("each condition needs at least two subjects and two items")
        return corrected(found)

    @property
    def units(self) -> Integers:
        """What subjects may agree on."""
        return self.judgements.stimulus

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

    @cached_property
    def _first_judgements(self) -> Integers:
        """Agreeing with oneself is no agreement, so repeats are left out."""
        rows = np.flatnonzero(self.telling)
        return rows[
            np.unique(combined(self.units, self.judgements.subject.codes)[rows], return_index=True)[1]
        ]

    def reliability(self) -> dict[Measure, Callable[[], Estimate]]:
        def alpha() -> Estimate:
            first = self._first_judgements
            return Estimate(krippendorff_alpha(self.units[first], self.answer_values[first], self.level))

        return {ALPHA_OF_KRIPPENDORFF: alpha, **self.further_reliability(), **position_statistics(self)}

    @cached_property
    def agreement(self) -> dict[str, tuple[int, float | None]]:
        subject, first = self.judgements.subject, self._first_judgements
        found = with_the_rest(subject.codes[first], self.units[first], self.leanings[first])
        return {subject.levels[code]: own for code, own in found.items()}


def compared(sides: list[Observations]) -> list[Estimate]:
    """Two systems, from `pair_sides`."""
    return share(sides[0], 0.5) if len(sides) == 1 else contrast(sides, [1, -1])


def _where_it_lies(sides: list[Observations], weights: list[float]) -> str:
    plus, minus = (
        np.concatenate(
            [side.subjects for side, weight in zip(sides, weights, strict=True) if weight * sign > 0]
        )
        for sign in (1, -1)
    )
    return "within" if np.isin(plus, minus).any() else "between"


def statistics_class(kind: str) -> type[TaskStatistics]:
    return import_module(f"annotation.tasks.{kind}.statistics").Statistics
