"""What the tasks share in which a trial sets systems against each other."""

from abc import abstractmethod
from contextlib import suppress
from functools import cached_property

import numpy as np

from annotation.analysis.crossed import Floats, Integers
from annotation.analysis.estimates import Estimate, Observations, unbounded
from annotation.analysis.measures import LeftOut, Measure
from annotation.analysis.statistics import LOPSIDED, MOST_COMPARED, TaskStatistics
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
        ranks = ranks[met][:, [self.systems.index(system) for system in self.judged]]
        values, influence = plackett_luce(ranks, halve_ties=self.halves_ties)
        return self.judged, self.judgements.scored(values + influence - influence.mean(0), examples[met])

    def strengths(self) -> dict[str, Estimate]:
        systems, found = self.fitted
        return dict(zip(systems, unbounded([found], [1]), strict=True))

    @cached_property
    def meets_evenly(self) -> bool:
        """Whether each system met each of its rivals about equally often."""
        if len(self.judged) < 3 or len(self.systems) > MOST_COMPARED:
            return True
        shown = ~np.isnan(self.contests[1][:, [self.systems.index(system) for system in self.judged]]) * 1.0
        meetings = (shown.T @ shown)[~np.eye(len(self.judged), dtype=bool)].reshape(len(self.judged), -1)
        shares = meetings / np.maximum(meetings.sum(1, keepdims=True), 1)
        return bool(abs(shares - 1 / shares.shape[1]).sum(1).max() / 2 <= LOPSIDED)

    def standing(self) -> dict[str, float]:
        if not self.meets_evenly:
            with suppress(LeftOut):
                systems, found = self.fitted
                return dict(zip(systems, found.scores.mean(0).tolist(), strict=True))
        return super().standing()

    def cautions(self) -> list[str]:
        if self.meets_evenly:
            return super().cautions()
        said = f"The systems met each other unevenly, so a {self.measure.words} depends on the rivals met."
        with suppress(LeftOut):
            self.strengths()
            said += " The strengths allow for that, and give the order."
        return [*super().cautions(), said]
