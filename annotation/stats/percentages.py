from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from annotation.design.grid import POOLED


@dataclass(frozen=True)
class Share:
    count: int
    n: int

    def percent(self, decimals: int) -> float | None:
        """Halves round up, as a reader would round them. Without judgements there is no percentage."""
        if not self.n:
            return None
        return float((Decimal(100 * self.count) / self.n).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP))


@dataclass(frozen=True)
class Tally:
    """One task's judgements."""

    systems: Sequence[str]
    conditions: Sequence[str]
    answers: Mapping[str, str]  # as stored -> heading
    counts: Mapping[tuple[str, str, str], int]  # by system, condition and answer; zeros may be left out
    # In percent, by the same keys and also for the pooled conditions, where the data give one.
    intervals: Mapping[tuple[str, str, str], tuple[float, float]] = field(default_factory=dict)

    def share(self, system: str, condition: str, answer: str) -> Share:
        """The condition "all" pools the judgements, so each condition weighs as much as it was judged."""
        conditions = self.conditions if condition == POOLED else [condition]
        by_answer = {a: sum(self.counts.get((system, c, a), 0) for c in conditions) for a in self.answers}
        return Share(by_answer[answer], sum(by_answer.values()))

    @property
    def with_pooled(self) -> list[str]:
        return list(dict.fromkeys([*self.conditions, POOLED]))

    def n(self, system: str, condition: str) -> int:
        return self.share(system, condition, next(iter(self.answers))).n
