"""Scored judgements, and what is estimated from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from annotation.stats.clustered import Floats, Integers

ALPHA = 0.05
MOST_COMPARED = 50  # systems
TOO_FEW = "an interval needs at least two subjects and two items"
TOO_FEW_ITEMS = "an interval needs at least two items"


@dataclass(frozen=True)
class Observations:
    subjects: Integers
    items: Integers
    conditions: Integers
    scores: Floats  # (observations, columns)

    def __len__(self) -> int:
        return len(self.scores)

    def where(self, chosen: Any) -> Self:
        return type(self)(*(values[chosen] for values in vars(self).values()))


@dataclass(frozen=True)
class Sampling:
    """What an interval rests on, which is needed to compare two runs of a study."""

    degrees: float  # of freedom
    subject_degrees: float  # of freedom among the subjects alone
    item_share: float  # of the variance, that is owed to which items were drawn


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval and its test. What the data can't give is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    observed: float | None = None  # the plain figure, where the value is a model's
    why: str = ""  # the reason for a missing value or interval
    sampling: Sampling | None = None
    is_widened: bool = False  # to hold the estimate from within subjects and items too

    def mapped(self, rising: Callable[[float], float]) -> Self:
        """Apply a rising function to the value, its interval and the observed figure."""
        numbers = self.value, self.low, self.high, self.observed
        value, low, high, observed = (None if n is None else rising(n) for n in numbers)
        return replace(self, value=value, low=low, high=high, observed=observed)

    def scaled(self, factor: float, start: float = 0) -> Self:
        found = self.mapped(lambda value: start + factor * value)
        return found if factor > 0 else replace(found, low=found.high, high=found.low)
