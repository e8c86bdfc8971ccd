"""These functions round numbers as people do, with halves away from zero."""

from decimal import ROUND_HALF_UP, Decimal


def percent(share: float) -> float:
    """Return a share as a percentage with one decimal."""
    return rounded(100 * share, 1)


def rounded(number: float, decimals: int) -> float:
    """Round a number with halves away from zero. Python's `round` takes them to the even digit."""
    # Nine decimals drop the error of binary fractions, and adding 0.0 turns -0.0 into 0.0.
    return float(Decimal(f"{number:.9f}").quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)) + 0.0
