import re
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from annotation.analysis.crossed import Floats
from annotation.analysis.estimates import Estimate, Observations, unbounded
from annotation.analysis.judgements import Judged
from annotation.analysis.measures import LeftOut, Measure
from annotation.analysis.statistics import TaskStatistics
from annotation.tasks.classification.scoring import ANSWERS
from workspace.phrasing import counted

SPELLINGS = {
    "yes": ("yes", "y", "true", "1", "1.0"),
    "no": ("no", "n", "false", "0", "0.0"),
    "cant_tell": ("canttell", "cannottell", "ct"),
}
D_PRIME = Measure("d_prime", "d′", 2, "")
POSITION_BIAS = Measure("position_bias", "position bias")


class Statistics(TaskStatistics):
    kind = "classification"
    ordinal = side_by_side = False
    pair_measure = Measure("difference", "difference", unit=" points")
    no_difference = 0
    outside_machine_answer = "yes"
    reliability_note = "Krippendorff's alpha is nominal, and “can't tell” is an answer like the others."
    presentation = "saw one text at a time, each item in one version assigned by a Latin square"
    elicitation = "output classification or labelling"

    @staticmethod
    def read_answer(text: str, systems: int) -> str:
        bare = re.sub(r"[\s_'’`´]", "", text.casefold())
        for answer, spellings in SPELLINGS.items():
            if bare in spellings:
                return answer
        raise ValueError("is not yes, no or cant_tell")

    @staticmethod
    def settle(rows: list[Judged], place: Callable[[int], str]) -> tuple[list[Judged], list[str]]:
        repeats = len(rows) - len({row[:4] for row in rows})
        remark = f"Kept: {counted(repeats, 'judgement')} of a text that the same subject had judged before."
        return rows, [remark] if repeats else []

    @property
    def pair_note(self) -> str:
        return f"The difference is a minus b, in percentage points of the {self.measure.words}."

    @property
    def _passing(self) -> str:
        return "no" if self.machine_answer == "yes" else "yes"

    @property
    def measure(self) -> Measure:
        if self.machine_answer == "none":
            return Measure("percent_yes", "rate of “yes”")
        return Measure("passes_as_human", "rate of passing as human")

    @property
    def scale(self) -> tuple[float, float]:
        return 0, 100

    @cached_property
    def scores(self) -> Floats:
        return self.judgements.answer.is_(self._passing) * 1.0

    @cached_property
    def leanings(self) -> Floats:
        return self.scores + self.judgements.answer.is_("cant_tell") / 2

    def pair_sides(self, first: str, second: str) -> list[Observations]:
        return [self.observed(first), self.observed(second)]

    def further_measures(self) -> dict[Measure, Callable[[], dict[str, Estimate]]]:
        return {D_PRIME: self.d_primes}

    def further_reliability(self) -> dict[Measure, Callable[[], Estimate]]:
        def position_bias() -> Estimate:
            raise LeftOut("a trial shows one text")

        return {POSITION_BIAS: position_bias}

    def d_primes(self) -> dict[str, Estimate]:
        if self.machine_answer == "none":
            raise LeftOut("the question is not about who wrote the text")
        if self.gold not in self.ordered:
            raise LeftOut(
                "no system is named as human text" if self.gold is None else "no human text was judged"
            )
        self.require_comparable()
        return {system: self._d_prime(system) for system in self.ordered if system != self.gold}

    def _d_prime(self, system: str) -> Estimate:
        rows = [self.rows[name] for name in (system, self.gold or "")]
        sides = [self.judgements.scored(1 - self.leanings[own], own) for own in rows]
        # Hits and false alarms. A rate of 0 or 1 has no z, and is moved in by half a judgement.
        z = ndtri([np.clip(side.scores.mean(), 0.5 / len(side), 1 - 0.5 / len(side)) for side in sides])
        slopes = np.sqrt(2 * np.pi) * np.exp(z**2 / 2) * [1, -1]
        return unbounded(sides, slopes.tolist())[0].around(float(z[0] - z[1]))

    def conventions(self) -> list[str]:
        if self.machine_answer == "none":
            return [f"Systems are compared on the rate of “yes” among all {len(ANSWERS)} answers."]
        said = [
            f"A text passes as human when the answer is “{self._passing}”; "
            "“can't tell” counts as not passing."
        ]
        if self.gold and len(self.systems) > 1:
            said.append(
                f"d′ is how well subjects told a system from {self.gold}, with “can't tell” counted as half "
                "“machine” and half “human”; 0 is chance."
            )
        return said

    def say_pair(self, first: str, second: str, found: Estimate, p: str) -> str:
        did = "got “yes”" if self.machine_answer == "none" else "passed as human"
        return f"{first} {did} more often than {second}, by {self.pair_measure.said(found, p)}."
