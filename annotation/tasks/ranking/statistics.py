from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from annotation.analysis.crossed import Floats, Integers, combined
from annotation.analysis.estimates import Estimate, Observations, contrast, share, unbounded
from annotation.analysis.measures import LeftOut, Measure
from annotation.analysis.reliability import kendall_w
from annotation.analysis.statistics import TaskStatistics
from annotation.tasks.ranking.reading import into_rankings, read_rank
from annotation.tasks.ranking.strengths import plackett_luce

MEAN_RANK = Measure("mean_rank", "mean rank", 2, "")
WIN_RATE = Measure("win_rate", "win rate")
STRENGTH = Measure("strength", "Plackett-Luce strength", 2, "")
KENDALL_W = Measure("kendall_w", "Kendall's W", 2, "")
POSITION_BIAS = Measure("position_bias", "position bias", 2, " ranks")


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


class Statistics(TaskStatistics):
    kind = "ranking"
    ordinal = side_by_side = True
    pair_measure = WIN_RATE
    no_difference = 50
    outside_machine_answer = "none"
    reliability_note = (
        "Krippendorff's alpha is ordinal. Kendall's W is the mean over items; by chance it is 1 over the "
        "subjects per item. Position bias is a system's mean rank when shown first, "
        "minus that when shown last."
    )
    presentation = (
        "ranked all systems' texts for each item, in one condition and with balanced display positions"
    )
    elicitation = "relative quality estimation (including ranking)"

    read_answer = staticmethod(read_rank)
    settle = staticmethod(into_rankings)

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
    def _ranks(self) -> Floats:
        """Tied texts share the mean of their places. Where texts are missing, the ranks given still stand."""
        places, size = self._places, len(self.systems)
        given = np.minimum(self.judgements.answer.codes + (places.tied + 1) / 2, size)
        return np.where(places.size == size, places.middle, given)

    @property
    def answer_codes(self) -> Integers:
        return (2 * self._ranks).astype(np.intp)

    @cached_property
    def scores(self) -> Floats:
        return (len(self.systems) - self._ranks) / (len(self.systems) - 1)

    @cached_property
    def _rankings(self) -> tuple[Integers, Floats]:
        """One judgement of each trial, and (trials, systems) ranks with NaN for a missing text."""
        self.require_comparable()
        examples = np.unique(self.judgements.trial, return_index=True)[1]
        ranks = np.full((len(examples), len(self.systems)), np.nan)
        ranks[self.judgements.trial, self.judgements.system.codes] = self._ranks
        return examples, ranks

    def pair_sides(self, first: str, second: str) -> list[Observations]:
        examples, ranks = self._rankings
        lead = np.sign(ranks[:, self.systems.index(second)] - ranks[:, self.systems.index(first)])
        both = ~np.isnan(lead)
        return [self.judgements.scored((lead[both] + 1) / 2, examples[both])]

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

    def strengths(self) -> dict[str, Estimate]:
        examples, ranks = self._rankings
        judged = [system for system in self.systems if system in self.ordered]
        values, influence = plackett_luce(ranks[:, [self.systems.index(system) for system in judged]])
        found = unbounded([self.judgements.scored(influence, examples)], [1])
        return {s: one.around(value) for s, one, value in zip(judged, found, values.tolist(), strict=True)}

    def further_reliability(self) -> dict[Measure, Callable[[], Estimate]]:
        positions = range(1, self.judgements.position.max(initial=0) + 1)
        found: dict[Measure, Callable[[], Estimate]] = {
            KENDALL_W: self.concordance,
            POSITION_BIAS: partial(self._by_position, {1: 1, len(positions): -1}),
        }
        for position in positions if self._systems_at(list(positions)) else []:
            measure = replace(
                MEAN_RANK, name=f"mean_rank_at_{position}", words=f"mean rank at position {position}"
            )
            found[measure] = partial(self._by_position, {position: 1})
        return found

    def concordance(self) -> Estimate:
        examples, ranks = self._rankings
        whole, judgements = ~np.isnan(ranks).any(1), self.judgements
        examples, ranks = examples[whole], ranks[whole]
        sets = combined(judgements.item.codes[examples], judgements.condition.codes[examples])
        first = np.unique(combined(sets, judgements.subject.codes[examples]), return_index=True)[1]
        return Estimate(kendall_w(sets[first], ranks[first]))

    def _systems_at(self, positions: list[int]) -> list[str]:
        """Those that were shown in all these positions."""
        shown = self.judgements.position
        return [system for system, rows in self.rows.items() if np.isin(positions, shown[rows]).all()]

    def _by_position(self, weights: dict[int, int]) -> Estimate:
        """Each system weighs the same, so that a strong one that often stands first is no bias."""
        self.require_comparable()
        if (last := self.judgements.position.max()) < 2:
            raise LeftOut("the display positions are not known")
        if not (systems := self._systems_at([1, last] if len(weights) > 1 else list(range(1, last + 1)))):
            raise LeftOut("no system was shown both first and last")
        sides, shares = [], []
        for system in systems:
            found = self.observed(system)
            found = replace(found, conditions=0 * found.conditions)
            sides += [found.where(self.judgements.position[self.rows[system]] == place) for place in weights]
            shares += [weight / len(systems) for weight in weights.values()]
        estimate = contrast(sides, shares)[0].scaled(
            1 - len(self.systems), len(self.systems) * sum(weights.values())
        )
        return estimate if len(weights) > 1 else replace(estimate, p=None)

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
