"""This module simulates the mean squares of an analysis of variance, and estimates a variance from them.

In a balanced plan, REML is an analysis of variance that pools mean squares which come out in the wrong order.
"""

from typing import NamedTuple

import numpy as np

from annotation.stats.arrays import Floats


class MeanSquare(NamedTuple):
    """This is a mean square of an analysis of variance, in every run."""

    value: Floats
    degrees: Floats | float

    def pooled(self, other: "MeanSquare", where: np.ndarray) -> "MeanSquare":
        """Pool this mean square with another, in the runs that the mask `where` selects."""
        degrees = self.degrees + where * other.degrees
        squares = self.value * self.degrees + where * other.value * other.degrees
        return MeanSquare(squares / degrees, degrees)


def estimated_variance(strata: list[MeanSquare], residual: MeanSquare, known: float) -> tuple[Floats, Floats]:
    """Return each run's estimate of the variance, with Satterthwaite's degrees of freedom.

    `strata` has the mean squares of subjects and of items, and `known` is a part that isn't estimated.
    """
    noise = residual
    for square in strata:
        noise = noise.pooled(square, square.value < residual.value)
    above = [MeanSquare((s.value > noise.value) * s.value, s.degrees) for s in strata]
    left = noise.value * (1 - sum(square.value > 0 for square in above))
    variance = known + left + sum(square.value for square in above)
    return variance, variance**2 / (left**2 / noise.degrees + sum(s.value**2 / s.degrees for s in above))
