"""This module counts each answer by system and condition, and turns the counts into percentages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from annotation.design.grid import POOLED


@dataclass(frozen=True)
class Share:
    """A share is a count out of `n` judgements."""

    count: int
    n: int

    def percent(self, decimals: int) -> float | None:
        """Return the percentage, or None without judgements. Halves round up, as a reader expects."""
        if not self.n:
            return None
        return float((Decimal(100 * self.count) / self.n).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP))


@dataclass(frozen=True)
class Tally:
    """A tally counts one task's answers, for each system in each condition."""

    systems: Sequence[str]
    conditions: Sequence[str]
    answers: Mapping[str, str]  # as stored -> heading
    counts: Mapping[tuple[str, str, str], int]  # by system, condition and answer; zeros may be left out
    # In percent, by the same keys and also for the pooled conditions, where the data give one.
    intervals: Mapping[tuple[str, str, str], tuple[float, float]] = field(default_factory=dict)

    def share(self, system: str, condition: str, answer: str) -> Share:
        """Return an answer's share of a system's judgements in a condition.

        The condition "all" pools the judgements, so each condition weighs as much as it was judged.
        """
        conditions = self.conditions if condition == POOLED else [condition]
        by_answer = {a: sum(self.counts.get((system, c, a), 0) for c in conditions) for a in self.answers}
        return Share(by_answer[answer], sum(by_answer.values()))

    @property
    def with_pooled(self) -> list[str]:
        """Return the conditions, followed by the one that pools them."""
        return list(dict.fromkeys([*self.conditions, POOLED]))

    def n(self, system: str, condition: str) -> int:
        """Count a system's judgements in a condition."""
        return self.share(system, condition, next(iter(self.answers))).n
