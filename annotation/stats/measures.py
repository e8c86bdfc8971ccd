"""What is reported of a system, and how numbers are set in tables and in prose."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from annotation.stats.estimates import Estimate
from workspace.core.phrasing import rounded
from workspace.tables.table import Column, Estimated, Rounded

DECIMALS = 4  # in files for programs


class LeftOut(Exception):
    """A statistic that this design or these data don't give. The message is the reason."""


@dataclass(frozen=True)
class Measure:
    name: str  # of its column
    words: str
    decimals: int = 1
    unit: str = "%"
    note: str = ""

    def number(self, value: float) -> str:
        return f"{rounded(value, self.decimals):.{self.decimals}f}".replace("-", "−")

    def between(self, low: float, high: float) -> str:
        return f"{self.number(low)} to {self.number(high)}"

    def column(self, name: str = "", group: str = "") -> Column:
        return Column(
            name or self.name, group, heading=name or self.words, prints=self.number, interval=self.between
        )

    def columns(self, name: str = "") -> list[Column]:
        """For a table with one estimate to a row."""
        headings = {
            name or self.name: (name or self.name).replace("_", " "),
            "ci_low": "95% CI from",
            "ci_high": "to",
        }
        return [Column(label, heading=heading, prints=self.number) for label, heading in headings.items()]

    def said(self, found: Estimate, *more: str) -> str:
        """Word an estimate as in "54.0% (95% CI 48.1 to 59.8; observed 56.0%)"."""
        known = found.low is not None and found.high is not None
        interval = f"95% CI {self.between(found.low, found.high)}" if known else "no interval"  # type: ignore[arg-type]
        plain = f"; observed {self.number(found.observed or 0)}{self.unit}" if self.differs(found) else ""
        return f"{self.number(found.value or 0)}{self.unit} ({', '.join([interval, *more])}{plain})"

    def differs(self, found: Estimate) -> bool:
        """Say whether a model's estimate prints differently from the observed figure."""
        if found.value is None or found.observed is None:
            return False
        return self.number(found.value) != self.number(found.observed)

    def named(self, word: str) -> "Measure":
        """Return the measure with a word such as "adjusted" before its name."""
        return replace(self, name=f"{word}_{self.name}", words=f"{word} {self.words}")

    @property
    def heading(self) -> str:
        return self.words[0].upper() + self.words[1:] + (f" ({self.unit.strip()})" if self.unit else "")

    @property
    def gaps(self) -> "Measure":
        return Measure("difference", f"difference in {self.words}", self.decimals, self.unit and " points")


def any_differ(measure: Measure, estimates: Iterable[Estimate]) -> bool:
    """Say whether any of a model's estimates prints differently from its observed figure."""
    return any(map(measure.differs, estimates))


def stored(value: float | None) -> float | None:
    return None if value is None else Rounded.of(value, rounded(value, DECIMALS))


def with_ends(found: Estimate) -> list[float | None]:
    return [stored(value) for value in (found.value, found.low, found.high)]


def cell(found: Estimate) -> float | None:
    value, low, high = with_ends(found)
    return value if value is None or low is None or high is None else Estimated.within(value, low, high)


def stored_p(p: float | None) -> float | None:
    return None if p is None else Rounded.of(p, float(f"{p:.4g}"))


def printed_p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def said_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def outwards(low: float, high: float) -> str:
    """Short enough for the paper's wide tables, and never narrower than the interval."""
    return f"{math.floor(low)}–{math.ceil(high)}"
