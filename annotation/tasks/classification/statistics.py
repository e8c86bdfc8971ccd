from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from annotation.analysis.crossed import Floats
from annotation.analysis.estimates import Estimate, unbounded
from annotation.analysis.measures import LeftOut, Measure
from annotation.analysis.statistics import TaskStatistics
from annotation.tasks.classification.scoring import ANSWERS

D_PRIME = Measure("d_prime", "d′", 2, "")


class Statistics(TaskStatistics):
    kind = "classification"
    presentation = "saw one text at a time, each item in one version assigned by a Latin square"
    elicitation = "output classification or labelling"

    @property
    def _passing(self) -> str:
        return "no" if self.machine_answer == "yes" else "yes"

    @property
    def measure(self) -> Measure:
        if self.machine_answer == "none":
            return Measure("percent_yes", "rate of “yes”")
        return Measure("passes_as_human", "rate of passing as human")

    @cached_property
    def scores(self) -> Floats:
        return self.judgements.answer.is_(self._passing) * 1.0

    @cached_property
    def leanings(self) -> Floats:
        return self.scores + self.judgements.answer.is_("cant_tell") / 2

    def further_measures(self) -> dict[Measure, Callable[[], dict[str, Estimate]]]:
        return {D_PRIME: self.d_primes}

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
