from collections.abc import Callable
from functools import cached_property

import numpy as np

from annotation.stats.clustered import Floats, Integers, combined
from annotation.stats.estimates import Estimate
from annotation.stats.measures import Measure
from annotation.stats.reliability import kendall_w
from annotation.tasks.base.contests import WIN_RATE, Contests, places_in
from annotation.tasks.base.statistics import BySystem
from annotation.tasks.ranking.kind import Ranking

MEAN_RANK = Measure("mean_rank", "mean rank", 2, "")
STRENGTH = Measure("strength", "Plackett-Luce strength", 2, "")
KENDALL_W = Measure(
    "kendall_w",
    "Kendall's W",
    2,
    "",
    "Kendall's W is the mean over items; by chance it is 1 over the subjects per item.",
)


class Statistics(Contests):
    kind = "ranking"
    presentation = (
        "ranked all systems' texts for each item, in one condition and with balanced display positions"
    )
    elicitation = "relative quality estimation (including ranking)"

    @property
    def measure(self) -> Measure:
        return MEAN_RANK

    @property
    def scale(self) -> tuple[float, float]:
        return len(self.systems), 1

    @cached_property
    def _tied(self) -> Integers:
        """For each judgement, how many texts of its trial have its rank, itself included."""
        level = combined(self.judgements.trial, self.judgements.answer.codes)
        return np.bincount(level)[level]

    @cached_property
    def ranks(self) -> Floats:
        """Tied texts share the mean of their places. Where texts are missing, the ranks given still stand."""
        trial, answer, size = self.judgements.trial, self.judgements.answer.codes, len(self.systems)
        given = np.minimum(answer + (self._tied + 1) / 2, size)
        return np.where(np.bincount(trial)[trial] == size, places_in(trial, answer), given)

    def score_for(self, win_rate: Estimate, rivals: int) -> Estimate:
        span = rivals / (len(self.systems) - 1)
        return win_rate.scaled(span, 1 - span)

    @property
    def level(self) -> str:
        return "ordinal"

    @property
    def answer_values(self) -> Floats:
        return self.ranks

    @cached_property
    def scores(self) -> Floats:
        return (len(self.systems) - self.ranks) / (len(self.systems) - 1)

    def further_measures(self) -> BySystem:
        return {WIN_RATE: self.win_rates, STRENGTH: self.strengths}

    def further_reliability(self) -> dict[Measure, Callable[[], Estimate]]:
        return {KENDALL_W: self.concordance}

    def concordance(self) -> Estimate:
        examples, ranks = self.contests
        whole, judgements = ~np.isnan(ranks).any(1), self.judgements
        examples, ranks = examples[whole], ranks[whole]
        sets = combined(judgements.item.codes[examples], judgements.condition.codes[examples])
        return Estimate(kendall_w(judgements.subject.codes[examples], sets, ranks))

    def highlights(self) -> list[str]:
        return [Ranking().legend(self.machine_answer, {})]  # without the percentages' rule for ties

    def conventions(self) -> list[str]:
        said = [
            "A win rate is how often a system was ranked above another.",
            "Strengths are on a log scale with a mean of 0.",
        ]
        if (self._tied > 1).any():
            said.append("Tied texts share the mean of their ranks, and a tie is half a win.")
        if not self.is_complete:
            said.append(
                "Rankings hold only some of the systems, so an observed mean rank depends on the rivals met. "
                "The adjusted one is the rank that a Bradley-Terry model expects among all of them."
            )
        return said

    def say_pair(self, first: str, second: str, found: Estimate, p: str) -> str:
        return self.say_win(first, "ranked above", second, found, p)
