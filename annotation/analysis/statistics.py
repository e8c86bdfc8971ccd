"""The statistics that every kind of task has. Each is computed when first asked for, or raises LeftOut."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import combinations
from typing import ClassVar

import numpy as np

from annotation.analysis.comparisons import Tested, corrected, letters
from annotation.analysis.crossed import Floats, Integers, combined
from annotation.analysis.estimates import Estimate, Observations, contrast, share
from annotation.analysis.judgements import Judged, Judgements
from annotation.analysis.lengths import length_contrasts
from annotation.analysis.measures import LeftOut, Measure
from annotation.analysis.percentages import Tally
from annotation.analysis.reliability import krippendorff_alpha, with_the_rest
from annotation.design.cells import POOLED
from annotation.tasks import TASK_KINDS

MOST_COMPARED = 50  # systems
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
    ordinal: ClassVar[bool]  # whether the answers have an order
    side_by_side: ClassVar[bool]  # whether a trial compares the systems itself
    pair_measure: ClassVar[Measure]
    no_difference: ClassVar[float]  # in the pair measure
    outside_machine_answer: ClassVar[str]  # for judgements from elsewhere, unless they say
    reliability_note: ClassVar[str]
    presentation: ClassVar[str]  # what a subject does, for the methods paragraph
    elicitation: ClassVar[str]  # the same in the datasheet's terms

    def __init__(self, judgements: Judgements, machine_answer: str, gold: str | None = None) -> None:
        self.judgements, self.machine_answer, self.gold = judgements, machine_answer, gold
        self.rules = TASK_KINDS[self.kind]
        self.systems, self.conditions = judgements.system.levels, judgements.condition.levels

    @staticmethod
    @abstractmethod
    def read_answer(text: str, systems: int) -> str:
        """An answer as it is stored, from one as people write it. Raises ValueError with the reason."""

    @staticmethod
    @abstractmethod
    def settle(rows: list[Judged], place: Callable[[int], str]) -> tuple[list[Judged], list[str]]:
        """Makes outside rows into trials, with remarks. `place` names a row by its index, for errors."""

    @property
    @abstractmethod
    def pair_note(self) -> str:
        """What the pair measure means."""

    @property
    @abstractmethod
    def measure(self) -> Measure:
        """The one that systems are ordered by, and that lengths are tested on."""

    @property
    @abstractmethod
    def scale(self) -> tuple[float, float]:
        """That measure for a score of 0, and for a score of 1."""

    @property
    @abstractmethod
    def scores(self) -> Floats:
        """For each judgement, from 0 to 1. Tables put the system with the highest first."""

    @property
    def leanings(self) -> Floats:
        """What subjects are correlated on."""
        return self.scores

    @abstractmethod
    def pair_sides(self, first: str, second: str) -> list[Observations]:
        """The scores that compare two systems: one side that is tested against a half, or one for each."""

    @abstractmethod
    def further_measures(self) -> dict[Measure, Callable[[], dict[str, Estimate]]]:
        """Each by system."""

    @abstractmethod
    def further_reliability(self) -> dict[Measure, Callable[[], Estimate]]: ...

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
        for system, rows in self.rows.items():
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
    def ordered(self) -> list[str]:
        """The systems that were judged, the highest scores first."""
        means = {system: self.scores[rows].mean() for system, rows in self.rows.items() if len(rows)}
        if not means:
            raise LeftOut("there are no judgements")
        return sorted(means, key=lambda system: -round(means[system], 12))

    def require_comparable(self) -> None:
        if len(self.ordered) < 2:
            raise LeftOut("only one system was judged")
        if len(self.systems) > MOST_COMPARED:
            raise LeftOut(f"there are more than {MOST_COMPARED} systems")

    def compare(self, first: str, second: str) -> Estimate:
        return compared(self.pair_sides(first, second))[0].scaled(100)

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
        for system in sorted(self.ordered, key=self.systems.index):
            whole = self.observed(system)
            for name, weights in contrasts.items():
                sides = [self._in(whole, condition) for condition in weights]
                [estimate] = contrast(sides, list(weights.values()))
                effect = Effect(system, name, _where_it_lies(sides, list(weights.values())))
                found[effect] = estimate.scaled(self.scale[1] - self.scale[0])
        if all(one.p is None for one in found.values()):
            raise LeftOut("each condition needs at least two subjects and two items")
        return corrected(found)

    @cached_property
    def _first_judgements(self) -> Integers:
        """Agreeing with oneself is no agreement, so repeats are left out."""
        return np.unique(
            combined(self.judgements.stimulus, self.judgements.subject.codes), return_index=True
        )[1]

    @property
    def answer_codes(self) -> Integers:
        """For Krippendorff's alpha."""
        return self.judgements.answer.codes

    def reliability(self) -> dict[Measure, Callable[[], Estimate]]:
        def alpha() -> Estimate:
            units, answers = (
                codes[self._first_judgements] for codes in (self.judgements.stimulus, self.answer_codes)
            )
            return Estimate(krippendorff_alpha(units, answers, ordinal=self.ordinal))

        return {ALPHA_OF_KRIPPENDORFF: alpha, **self.further_reliability()}

    @cached_property
    def agreement(self) -> dict[str, tuple[int, float | None]]:
        subject, first = self.judgements.subject, self._first_judgements
        found = with_the_rest(subject.codes[first], self.judgements.stimulus[first], self.leanings[first])
        return {subject.levels[code]: own for code, own in found.items()}


def compared(sides: list[Observations], **options: float) -> list[Estimate]:
    """Two systems, from `pair_sides`."""
    return share(sides[0], 0.5, **options) if len(sides) == 1 else contrast(sides, [1, -1], **options)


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
