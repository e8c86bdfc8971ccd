"""This module finds the numbers among ratings that look like codes for a missing answer, such as 99 or -1."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

from annotation.tasks.base.scales import format_number
from annotation.tasks.rating.rules import MOST_POINTS

CODE = re.compile(r"-?(?:9*[789]|9+\.9+|66+|77+|88+)")  # as survey tools and statistics packages have them
MOST_CODES = 4  # at each end: refused, don't know, not asked and so on
FEW_RATINGS = 3  # below this, the others show no scale
MANY_RATINGS = 20  # from here, a point that nobody used is a sign


@dataclass(frozen=True)
class Others:
    """These are the ratings that are left without the suspected codes."""

    values: list[float]  # distinct, and in order
    number: int
    share: float  # of all ratings

    @property
    def low(self) -> float:
        return self.values[0]

    @property
    def high(self) -> float:
        return self.values[-1]

    @property
    def reach(self) -> float:
        """Return the largest absolute value, and at least 1."""
        return max(abs(self.low), abs(self.high), 1)

    @property
    def are_points(self) -> bool:
        """Tell whether the ratings fit the points of one Likert scale."""
        return self.high - self.low < MOST_POINTS and all(value % 1 == 0 for value in self.values)


def likely_codes(counts: Mapping[float, int], within: tuple[float, float] | None = None) -> list[float]:
    """Return the outermost ratings, if they lie apart from the others as codes do.

    `counts` has how often each rating was given. Those `within` two ends are known to be possible.
    """
    values, total = sorted(counts), sum(counts.values())
    for below, above in sorted(product(range(MOST_CODES + 1), repeat=2), key=sum, reverse=True):
        if not 0 < below + above < len(values):
            continue
        outer = [*values[:below], *values[len(values) - above :]]
        number = total - sum(counts[value] for value in outer)
        others = Others(values[below : len(values) - above], number, number / total)
        if within and any(within[0] <= value <= within[1] for value in outer):
            continue
        if number >= FEW_RATINGS and all(_is_apart(value, others) for value in outer):
            return outer
    return []


def _is_apart(value: float, others: Others) -> bool:
    """Tell whether a value lies so far from the other ratings that it is probably a code."""
    is_code, is_rare = bool(CODE.fullmatch(format_number(value))), others.share > 2 / 3
    if is_code and abs(value) >= max(MOST_POINTS, 4 * others.reach):  # 99 beside 1 to 5, 999 beside 0 to 100
        return is_rare or len(others.values) > 1
    if is_code and abs(value) > max(1.5 * others.reach, 50) and others.low < 0:  # -99 beside -50 to 50
        return is_rare and others.number >= MANY_RATINGS
    if value < 0 <= others.low:
        return is_rare and (is_code or _is_small_negative_code(value, others))
    if is_code and is_rare and others.are_points and abs(value) in (8, 9) and others.high > 0:
        unused = abs(value) - others.reach - 1  # points between it and the others
        return unused >= 3 or (unused >= 1 and others.number >= MANY_RATINGS)
    return others.number >= MANY_RATINGS and others.share >= 0.9 and _is_far(value, others)


def _is_small_negative_code(value: float, others: Others) -> bool:
    """Tell a code such as -1 from the lower half of a scale around 0, such as -3 to 3."""
    if value not in (-1, -2, -3) or (value < -1 and others.low == 0 and others.are_points):
        return False
    skips_zero = others.low >= 1 and others.high >= 1 - 2 * value
    return skips_zero or others.high >= -4 * value or (value == -1 and len(others.values) > MOST_POINTS)


def _is_far(value: float, others: Others) -> bool:
    """Tell whether any other number, such as a mistyped 44, would stretch the scale."""
    if others.are_points and others.low >= 1:  # counts of errors start at 0, and have a long tail
        return value >= 2 * others.high and value > MOST_POINTS - 1
    return abs(value) >= max(MOST_POINTS, 8 * others.reach)
