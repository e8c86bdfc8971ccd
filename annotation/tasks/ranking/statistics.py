from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.analysis.contests import WIN_RATE, Contests
from annotation.analysis.crossed import Floats, Integers, combined
from annotation.analysis.estimates import Estimate, share
from annotation.analysis.measures import Measure
from annotation.analysis.reliability import kendall_w
from annotation.tasks.ranking.scoring import Ranking

MEAN_RANK = Measure("mean_rank", "mean rank", 2, "")
STRENGTH = Measure("strength", "Plackett-Luce strength", 2, "")
KENDALL_W = Measure(
    "kendall_w",
    "Kendall's W",
    2,
    "",
    "Kendall's W is the mean over items; by chance it is 1 over the subjects per item.",
)


@dataclass(frozen=True)
class Places:
    """For each judgement, among the texts of its trial."""

    size: Integers
    above: Integers
    tied: Integers  # itself included

    @property
    def middle(self) -> Floats:
        return self.above + (self.tied + 1) / 2


def places_in(trials: Integers, ranks: Integers) -> Places:
    level = combined(trials, ranks)
    tied, sizes = np.bincount(level), np.bincount(trials)
    above = (tied.cumsum() - tied)[level] - (sizes.cumsum() - sizes)[trials]
    return Places(sizes[trials], above, tied[level])


class Statistics(Contests):
    kind = "ranking"
    presentation = (
        "ranked all systems' texts for each item, in one condition and with balanced display positions"
    )
    elicitation = "relative quality estimation (including ranking)"

    @property
    def pair_note(self) -> str:
        return "The win rate is the percentage of rankings that put a above b, and is tested against 50."

    @property
    def measure(self) -> Measure:
        return MEAN_RANK

    @property
    def scale(self) -> tuple[float, float]:
        return len(self.systems), 1

    @cached_property
    def _places(self) -> Places:
        return places_in(self.judgements.trial, self.judgements.answer.codes)

    @cached_property
    def ranks(self) -> Floats:
        """Tied texts share the mean of their places. Where texts are missing, the ranks given still stand."""
        places, size = self._places, len(self.systems)
        given = np.minimum(self.judgements.answer.codes + (places.tied + 1) / 2, size)
        return np.where(places.size == size, places.middle, given)

    @property
    def level(self) -> str:
        return "ordinal"

    @property
    def answer_values(self) -> Floats:
        return self.ranks

    @cached_property
    def scores(self) -> Floats:
        return (len(self.systems) - self.ranks) / (len(self.systems) - 1)

    def further_measures(self) -> dict[Measure, Callable[[], dict[str, Estimate]]]:
        return {WIN_RATE: self.win_rates, STRENGTH: self.strengths}

    def win_rates(self) -> dict[str, Estimate]:
        size, middle = self._places.size, self._places.middle
        rivalled = {system: rows[size[rows] > 1] for system, rows in self.rows.items()}
        return {
            system: share(self.judgements.scored((size - middle)[rows] / (size[rows] - 1), rows))[0].scaled(
                100
            )
            for system, rows in rivalled.items()
        }

    def further_reliability(self) -> dict[Measure, Callable[[], Estimate]]:
        return {KENDALL_W: self.concordance}

    def concordance(self) -> Estimate:
        examples, ranks = self.contests
        whole, judgements = ~np.isnan(ranks).any(1), self.judgements
        examples, ranks = examples[whole], ranks[whole]
        sets = combined(judgements.item.codes[examples], judgements.condition.codes[examples])
        first = np.unique(combined(sets, judgements.subject.codes[examples]), return_index=True)[1]
        return Estimate(kendall_w(sets[first], ranks[first]))

    def highlights(self) -> list[str]:
        return [Ranking().legend(self.machine_answer, {})]  # without the percentages' rule for ties

    def conventions(self) -> list[str]:
        said = [
            "A win rate is how often a system was ranked above another.",
            "Strengths are on a log scale with a mean of 0.",
        ]
        if (self._places.tied > 1).any():
            said.append("Tied texts share the mean of their ranks, and a tie is half a win.")
        if (self._places.size < len(self.systems)).any():
            said.append(
                "Some rankings lack a system, so mean ranks and win rates depend on whom a system met; "
                "the pairs and strengths allow for that."
            )
        return said

    def say_pair(self, first: str, second: str, found: Estimate, p: str) -> str:
        return f"{first} was ranked above {second}, with a win rate of {WIN_RATE.said(found, p)}."
