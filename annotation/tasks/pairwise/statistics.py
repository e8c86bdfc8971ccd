from functools import cached_property

import numpy as np

from annotation.stats.clustered import Floats, Integers, combined
from annotation.stats.estimates import Estimate
from annotation.stats.measures import Measure
from annotation.tasks.base.contests import WIN_RATE, Contests
from annotation.tasks.base.statistics import BySystem
from annotation.tasks.pairwise.kind import ABSTAIN
from workspace.core.phrasing import counted

NET_WINS = Measure("score", "best-worst score", 2, "")
STRENGTH = Measure("strength", "Bradley-Terry strength", 2, "")
WORTH = {"win": 1, "tie": 0.5, "loss": 0, ABSTAIN: np.nan}


class Statistics(Contests):
    kind = "pairwise"
    halves_ties = True
    adjusted_strength = STRENGTH  # the same model as the observed one, so the two stand side by side
    presentation = "chose between two systems' texts for each item, with the pairs and their order balanced"
    elicitation = "relative quality estimation (including ranking)"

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
    def telling(self) -> np.ndarray:
        return ~np.isnan(self.ranks)

    @property
    def questions(self) -> Integers:
        """Two texts, whichever way round they were shown."""
        of, both = self.judgements, np.sort([self.judgements.system.codes, self._rivals], axis=0)
        return combined(of.item.codes, of.condition.codes, *both)

    @cached_property
    def answer_values(self) -> Integers:
        """The system that was chosen, or -1 for a tie."""
        return np.select([self.ranks == 1, self.ranks == 2], [self.judgements.system.codes, self._rivals], -1)

    @property
    def amount(self) -> str:
        return counted(len(self.judgements) // 2, "choice")

    def score_for(self, win_rate: Estimate, rivals: int) -> Estimate:
        return win_rate

    def further_measures(self) -> BySystem:
        return {WIN_RATE: self.win_rates, STRENGTH: self.strengths}

    def conventions(self) -> list[str]:
        said = [
            "The best-worst score is wins minus losses, in percent of a system's trials.",
            "Strengths are on a log scale with a mean of 0.",
        ]
        if not self.is_complete:
            said.append("The adjusted score is the one expected against all rivals alike.")
        if "tie" in self.judgements.answer.levels:
            said.append("A tie is half a win.")
        if ABSTAIN in self.judgements.answer.levels:
            said.append("An abstention counts among the score's trials, and nowhere else.")
        return said

    def say_pair(self, first: str, second: str, found: Estimate, p: str) -> str:
        return self.say_win(first, "chosen over", second, found, p)
