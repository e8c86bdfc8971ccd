"""This module defines the latent-variable model that a power analysis assumes.

An answer follows a text's appeal, plus noise. Choices follow a normal noise that is as wide as the logistic,
so the deviations read as logits.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from annotation.power.assumptions import Assumptions
from annotation.stats.arrays import Floats

NOISE = 1.7
LOGISTIC_SCALE = 3**0.5 / np.pi  # at a standard deviation of 1
SCALE_WIDTH = 4  # of a rating scale, in the ratings' standard deviations
SLIDER_POINTS = 41  # are as good as any number
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(48)  # for averaging over a normal effect


@dataclass(frozen=True)
class Moments:
    """These are the mean difference and the variance components of two systems' scores from 0 to 1."""

    gap: float  # between their means; side by side, between the first one's win rate and a half
    of_subjects: tuple[float, float]  # the variance that both systems share, and that of each one's own
    of_items: tuple[float, float]
    noise: float
    null_factor: float  # the variance that a score test assumes, over the true one


@dataclass(frozen=True)
class Latent:
    """This is the latent-variable model of one kind of task, under some assumptions."""

    assumed: Assumptions
    side_by_side: bool
    graded: bool
    points: int  # of a rating scale, or 0 if any number will do

    @property
    def _variances(self) -> Floats:
        """Return the variances, with rows for subjects and items, and columns for shared and by system.

        Side by side, the shared effects cancel and the others add up.
        """
        subjects = self.assumed.subject_sd, self.assumed.subject_by_system_sd
        variances = np.square([subjects, (self.assumed.item_sd, self.assumed.item_by_system_sd)])
        return variances * [0, 2] if self.side_by_side else variances

    def _passing(self, above: Floats, known: float = 0) -> Floats:
        """Return the chance that an appeal is over a bar, given effects that make up so much of its variance.

        `above` is how far its mean then lies above the bar, in standard deviations of all appeals.
        """
        total, unknown = self._variances.sum() + NOISE**2, max(self._variances.sum() - known, 0)
        if not self.graded:
            return scipy.special.ndtr(above * (total / (unknown + NOISE**2)) ** 0.5)
        # Ratings keep more than the noise's sign, so its shape matters there, and it is logistic itself.
        logits = (above[..., None] * total**0.5 + unknown**0.5 * NODES) / (NOISE * LOGISTIC_SCALE)
        return scipy.special.expit(logits) @ WEIGHTS / WEIGHTS.sum()

    def shifts(self, rates: Sequence[float]) -> Floats:
        """Return what to add to standardised appeals, for those percentages of them to be over 0."""
        shifts = np.linspace(-6, 6, 1201)
        return np.interp(np.clip(rates, 1e-4, 100 - 1e-4) / 100, self._passing(shifts), shifts)

    def moments(self, first: float, second: float) -> Moments:
        """Return the moments for two systems at these rates, in percent."""
        steps = (self.points or SLIDER_POINTS) - 1 if self.graded else 1
        # (systems, steps): how far each system's mean appeal lies above each step of the scale
        above = self.shifts([first, second])[:, None] - SCALE_WIDTH * ((np.arange(steps) + 0.5) / steps - 0.5)
        passed = self._passing(above)
        means = passed.mean(1)
        total = float((passed @ (2 * np.arange(steps) + 1) / steps**2 - means**2).mean())

        def covariances(shared: float) -> Floats:
            """Return the covariances of the two systems' scores, where appeals share this variance."""
            effects = NODES * (shared / (self._variances.sum() + NOISE**2)) ** 0.5
            given = self._passing(above + effects[:, None, None], shared).mean(2)
            return np.cov(given.T, aweights=WEIGHTS, ddof=0)

        parts = []
        for common, by_system in self._variances:
            across = float(covariances(common)[0, 1])
            parts.append((across, max(covariances(common + by_system).trace() / 2 - across, 0)))
        middle, gap = means.mean(), (means[0] - means[1]) / (2 if self.side_by_side else 1)
        noise = max(total - np.sum(parts), total / 1000)
        return Moments(gap, parts[0], parts[1], noise, 1 if self.graded else middle * (1 - middle) / total)
