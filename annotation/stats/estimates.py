"""This module defines an estimate with its interval and test.

It also defines the error for a statistic that the data don't give.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

ALPHA = 0.05
MAX_COMPARED = 50  # systems
TOO_FEW = "an interval needs at least two subjects and two items"
TOO_FEW_ITEMS = "an interval needs at least two items"


class LeftOut(Exception):
    """A statistic can't be estimated from this design or these data. The message is the reason."""


@dataclass(frozen=True)
class Sampling:
    """This class holds an interval's degrees of freedom, and what comparing two runs of a study needs."""

    degrees: float  # of freedom
    subject_degrees: float  # of freedom among the subjects alone
    item_share: float  # the share of the variance that comes from sampling the items


@dataclass(frozen=True)
class Estimate:
    """This is a point estimate with its 95% interval and its p-value. What the data can't give is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    observed: float | None = None  # the plain figure, where the value is a model's
    why: str = ""  # the reason for a missing value or interval
    sampling: Sampling | None = None
    is_widened: bool = False  # to hold the estimate from within subjects and items too

    def mapped(self, increasing: Callable[[float], float]) -> Self:
        """Apply an increasing function to the value, its interval and the observed figure."""
        numbers = self.value, self.low, self.high, self.observed
        value, low, high, observed = (None if n is None else increasing(n) for n in numbers)
        return replace(self, value=value, low=low, high=high, observed=observed)

    def scaled(self, factor: float, start: float = 0) -> Self:
        """Return the estimate of `start + factor * value`. A negative factor swaps the interval's ends."""
        scaled = self.mapped(lambda value: start + factor * value)
        return scaled if factor > 0 else replace(scaled, low=scaled.high, high=scaled.low)
