"""This module defines the measures reported of a system, and writes their numbers for tables and prose."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from annotation.stats.estimates import (
    Estimate,
)
from workspace.core.rounding import rounded
from workspace.tables.table import Column, Estimated, Rounded

DECIMALS = 4  # in files for programs


@dataclass(frozen=True)
class Measure:
    """A measure is a reported quantity, such as the win rate, with its names, its unit and its decimals."""

    name: str  # of its column
    words: str  # its name in prose
    decimals: int = 1
    unit: str = "%"
    note: str = ""

    def number(self, value: float) -> str:
        """Format a value to the measure's decimals, with a true minus sign."""
        return f"{rounded(value, self.decimals):.{self.decimals}f}".replace("-", "−")

    def format_interval(self, low: float, high: float) -> str:
        return f"{self.number(low)} to {self.number(high)}"

    def column(self, name: str = "", group: str = "") -> Column:
        """Return a table's column whose cells each hold an estimate and its interval."""
        return Column(
            name or self.name,
            group,
            heading=name or self.words,
            prints=self.number,
            interval=self.format_interval,
        )

    def columns(self, name: str = "") -> list[Column]:
        """Return the columns of a value and its interval's ends, for a table with one estimate to a row."""
        name = name or self.name
        headings = {name: name.replace("_", " "), "ci_low": "95% CI from", "ci_high": "to"}
        return [Column(label, heading=heading, prints=self.number) for label, heading in headings.items()]

    def describe(self, estimate: Estimate, *more: str) -> str:
        """Write an estimate for prose, as in "54.0% (95% CI 48.1 to 59.8; observed 56.0%)"."""
        low, high = estimate.low, estimate.high
        interval = (
            "no interval" if low is None or high is None else f"95% CI {self.format_interval(low, high)}"
        )
        details = ", ".join([interval, *more])
        if self.differs_from_observed(estimate):
            details += f"; observed {self.number(estimate.observed or 0)}{self.unit}"
        return f"{self.number(estimate.value or 0)}{self.unit} ({details})"

    def differs_from_observed(self, estimate: Estimate) -> bool:
        """Say whether a model's estimate prints differently from the observed figure."""
        if estimate.value is None or estimate.observed is None:
            return False
        return self.number(estimate.value) != self.number(estimate.observed)

    def prefixed(self, word: str) -> "Measure":
        """Return the measure with a word such as "adjusted" before its name."""
        return replace(self, name=f"{word}_{self.name}", words=f"{word} {self.words}")

    @property
    def heading(self) -> str:
        """Return the name and the unit, as for a column or an axis."""
        return self.words[0].upper() + self.words[1:] + (f" ({self.unit.strip()})" if self.unit else "")

    @property
    def difference(self) -> "Measure":
        """Return the measure of a difference between two values of this one."""
        return Measure("difference", f"difference in {self.words}", self.decimals, self.unit and " points")


def any_differ(measure: Measure, estimates: Iterable[Estimate]) -> bool:
    """Say whether any of a model's estimates prints differently from its observed figure."""
    return any(map(measure.differs_from_observed, estimates))


def exported(value: float | None) -> float | None:
    """Round a value for an exported table. It keeps the exact one, so that printing rounds only once."""
    return None if value is None else Rounded.of(value, rounded(value, DECIMALS))


def interval_cells(estimate: Estimate) -> list[float | None]:
    """Return a table's three cells for an estimate: its value, and its interval's two ends."""
    return [exported(value) for value in (estimate.value, estimate.low, estimate.high)]


def estimate_cell(estimate: Estimate) -> float | None:
    """Return a table's one cell for an estimate: its value, which carries its interval if it has one."""
    value, low, high = interval_cells(estimate)
    return value if value is None or low is None or high is None else Estimated.within(value, low, high)


def exported_p(p: float | None) -> float | None:
    """Round a p-value to four significant digits for an exported table."""
    return None if p is None else Rounded.of(p, float(f"{p:.4g}"))


def format_p(p: float) -> str:
    """Format a p-value for a table's cell."""
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def describe_p(p: float) -> str:
    """Write a p-value for prose, as in "p = 0.012"."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def format_outwards(low: float, high: float) -> str:
    """Format an interval in whole numbers for the paper's wide tables, rounding both ends outwards."""
    return f"{math.floor(low)}–{math.ceil(high)}"
