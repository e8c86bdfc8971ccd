"""What the tasks share in which a trial sets systems against each other."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from annotation.analysis.crossed import Floats, Integers
from annotation.analysis.estimates import Estimate, Observations, unbounded
from annotation.analysis.measures import LeftOut, Measure
from annotation.analysis.statistics import TaskStatistics
from annotation.analysis.strengths import plackett_luce

WIN_RATE = Measure("win_rate", "win rate")


class Contests(TaskStatistics):
    side_by_side = True
    no_difference = 50

    @property
    def pair_measure(self) -> Measure:
        return WIN_RATE

    @property
    @abstractmethod
    def ranks(self) -> Floats:
        """For each judgement. The lower rank wins, and NaN takes no part."""

    @cached_property
    def contests(self) -> tuple[Integers, Floats]:
        """One judgement of each trial, and (trials, systems) ranks with NaN for a missing text."""
        self.require_comparable()
        examples = np.unique(self.judgements.trial, return_index=True)[1]
        ranks = np.full((len(examples), len(self.systems)), np.nan)
        ranks[self.judgements.trial, self.judgements.system.codes] = self.ranks
        return examples, ranks

    def pair_sides(self, first: str, second: str) -> list[Observations]:
        examples, ranks = self.contests
        lead = np.sign(ranks[:, self.systems.index(second)] - ranks[:, self.systems.index(first)])
        both = ~np.isnan(lead)
        return [self.judgements.scored((lead[both] + 1) / 2, examples[both])]

    def strengths(self, *, halve_ties: bool = False) -> dict[str, Estimate]:
        examples, ranks = self.contests
        met = (~np.isnan(ranks)).sum(1) > 1
        if not met.any():
            raise LeftOut("no trial compares two systems")
        judged = [system for system in self.systems if system in self.ordered]
        values, influence = plackett_luce(
            ranks[met][:, [self.systems.index(s) for s in judged]], halve_ties=halve_ties
        )
        found = unbounded([self.judgements.scored(influence, examples[met])], [1])
        return {s: one.around(value) for s, one, value in zip(judged, found, values.tolist(), strict=True)}
