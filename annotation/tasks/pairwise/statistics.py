import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from annotation.analysis.contests import WIN_RATE, Contests
from annotation.analysis.crossed import Floats, Integers, combined
from annotation.analysis.estimates import Estimate, share, unbounded
from annotation.analysis.measures import LeftOut, Measure
from annotation.tasks.pairwise.scoring import ABSTAIN
from workspace.phrasing import counted

NET_WINS = Measure("score", "best-worst score", 2, "")
STRENGTH = Measure("strength", "Bradley-Terry strength", 2, "")
WORTH = {"win": 1, "tie": 0.5, "loss": 0, ABSTAIN: np.nan}


class Statistics(Contests):
    kind = "pairwise"
    indirect = halves_ties = True
    presentation = "chose between two systems' texts for each item, with the pairs and their order balanced"
    elicitation = "relative quality estimation (including ranking)"

    @cached_property
    def _by_model(self) -> bool:
        """A pair meets in few of the trials, and the others say much about it."""
        try:
            return len(self.fitted[0]) > 2
        except LeftOut:
            return False

    def compare(self, first: str, second: str) -> Estimate:
        if not self._by_model or not {first, second} <= set(self.fitted[0]):
            return self.directly(first, second)
        systems, found = self.fitted
        lead = found.scores[:, [systems.index(first)]] - found.scores[:, [systems.index(second)]]
        [logit] = unbounded([replace(found, scores=lead)], [1])
        return logit.mapped(lambda value: 50 + 50 * math.tanh(value / 2))

    @property
    def pair_note(self) -> str:
        whence = "by the Bradley-Terry model of all trials" if self._by_model else "in their own meetings"
        return f"The win rate is how often a is chosen over b, {whence}, and is tested against 50."

    @property
    def measure(self) -> Measure:
        return NET_WINS

    @property
    def scale(self) -> tuple[float, float]:
        return -100, 100

    @cached_property
    def ranks(self) -> Floats:
        answer = self.judgements.answer
        return 2 - np.array([WORTH[level] for level in answer.levels])[answer.codes]

    @cached_property
    def scores(self) -> Floats:
        return np.nan_to_num(2 - self.ranks, nan=0.5)

    @cached_property
    def units(self) -> Integers:
        """A text against one rival."""
        return combined(self.judgements.stimulus, self._rivals)

    @cached_property
    def _rivals(self) -> Integers:
        trial, system = self.judgements.trial, self.judgements.system.codes
        return np.bincount(trial, system).astype(np.intp)[trial] - system

    @property
    def answered(self) -> np.ndarray:
        return ~np.isnan(self.ranks)

    @property
    def telling(self) -> np.ndarray:
        """One text of each trial: the first shown if no pair swaps places, else the first in tables."""
        position = self.judgements.position
        first, second = (self.units[position == place] for place in (1, 2))
        if position.all() and not np.isin(first, second).any():
            return self.answered & (position == 1)
        return self.answered & (self.judgements.system.codes < self._rivals)

    @property
    def amount(self) -> str:
        return counted(len(self.judgements) // 2, "choice")

    def further_measures(self) -> dict[Measure, Callable[[], dict[str, Estimate]]]:
        return {WIN_RATE: self.win_rates, STRENGTH: self.strengths}

    def win_rates(self) -> dict[str, Estimate]:
        chosen = {system: rows[self.answered[rows]] for system, rows in self.rows.items()}
        return {
            s: share(self.judgements.scored(self.scores[rows], rows))[0].scaled(100)
            for s, rows in chosen.items()
        }

    def conventions(self) -> list[str]:
        said = [
            "The best-worst score is wins minus losses, in percent of a system's trials.",
            "Strengths are on a log scale with a mean of 0.",
        ]
        if self._by_model:
            said.append("Pairs are compared by their strengths.")
        if "tie" in self.judgements.answer.levels:
            said.append("A tie is half a win.")
        if ABSTAIN in self.judgements.answer.levels:
            said.append("An abstention counts among the score's trials, and nowhere else.")
        return said

    def say_pair(self, first: str, second: str, found: Estimate, p: str) -> str:
        return f"{first} was chosen over {second}, with a win rate of {WIN_RATE.said(found, p)}."
