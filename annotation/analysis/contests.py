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
    halves_ties = False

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

    @cached_property
    def fitted(self) -> tuple[list[str], Observations]:
        """The systems, and for each a score per trial whose mean is its strength and varies as that does."""
        examples, ranks = self.contests
        met = (~np.isnan(ranks)).sum(1) > 1
        if not met.any():
            raise LeftOut("no trial compares two systems")
        judged = [system for system in self.systems if system in self.ordered]
        ranks = ranks[met][:, [self.systems.index(system) for system in judged]]
        values, influence = plackett_luce(ranks, halve_ties=self.halves_ties)
        return judged, self.judgements.scored(values + influence - influence.mean(0), examples[met])

    def strengths(self) -> dict[str, Estimate]:
        systems, found = self.fitted
        return dict(zip(systems, unbounded([found], [1]), strict=True))
