"""The comparisons and the agreement that every kind of task has. Each is computed when first asked for."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import combinations
from typing import ClassVar

import numpy as np

from annotation.stats.clustered import Floats, Integers
from annotation.stats.comparisons import Tested, corrected, letters
from annotation.stats.estimates import MOST_COMPARED, Estimate
from annotation.stats.lengths import length_contrasts
from annotation.stats.measures import LeftOut, Measure
from annotation.stats.mixed.scores import Contrast
from annotation.stats.raters import FIXED
from annotation.stats.reliability import krippendorff_alpha, with_the_rest
from annotation.tasks.base.positions import position_statistics
from annotation.tasks.base.system_scores import SystemScores
from workspace.core.phrasing import counted, joined

NO_SHARED_CONDITION = "they share no condition"
ALPHA_OF_KRIPPENDORFF = Measure("krippendorff_alpha", "Krippendorff's alpha", 2, "")
Pair = tuple[str, str]
BySystem = dict[Measure, Callable[[], dict[str, Estimate]]]


@dataclass(frozen=True)
class Effect:
    system: str
    name: str
    lies: str  # "between" or "within" subjects


class TaskStatistics(SystemScores):
    """A task kind's statistics.py subclasses this as `Statistics`. What data can't give raises LeftOut."""

    presentation: str  # what a subject does, for the methods paragraph
    elicitation: ClassVar[str]  # the same in the datasheet's terms
    side_by_side: ClassVar[bool] = False  # whether an answer itself compares systems
    graded: ClassVar[bool] = False  # whether a score is a matter of degree
    no_difference: ClassVar[float] = 0  # in the pair measure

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

    def difference_of(self, found: Contrast) -> Estimate:
        """Estimate a difference of mean scores."""
        return found.of_ratings() if self.graded else found.of_rates()

    def cautions(self) -> list[str]:
        """Say what the reader must know before trusting the order of the systems."""
        if isinstance(self._standings, LeftOut):
            return [f"The scores and their order are only as observed, because {self._standings}."]
        said = self.cautions_on_design()
        with suppress(LeftOut):
            if pair := self._against_the_order:
                said.append(f"The difference between {joined(pair)} runs against the order of the scores.")
        return said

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
