"""Group means and their covariance, when judgements that share a subject or an item are alike.

docs/statistics.md gives the formulas. Scores have a column for each answer.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # loads each part on first use, so commands start quickly
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
NOTHING = 1e-9  # a share of pairs below this is rounding


def numbered(keys: Integers | Floats) -> Integers:
    """From 0 and without gaps, in the keys' order."""
    return np.unique(keys, return_inverse=True)[1]


def combined(first: Integers, *others: Integers) -> Integers:
    """A number for each combination that occurs."""
    for other in others:
        first = numbered(first * (other.max(initial=0) + 1) + other)
    return first


def summed(places: Integers, values: Floats, size: int) -> Floats:
    """np.bincount for every column."""
    rows = np.arange(len(places) + 1)
    return scipy.sparse.csc_array((np.ones(len(places)), places, rows), (size, len(places))) @ values


class Clusters:
    """Sums over the pairs of judgements that are in one cluster, for each two groups."""

    def __init__(self, clusters: Integers, groups: Integers, sizes: Integers, residuals: Floats) -> None:
        count = len(sizes)
        keys, entries = np.unique(clusters * count + groups, return_inverse=True)
        self._cluster, self._group = numbered(keys // count), keys % count
        self._share = np.bincount(entries) / sizes[self._group]
        totals = summed(entries, residuals, len(keys)) / sizes[self._group, None]
        both = self._products(np.column_stack([self._share, totals]), count)
        self.overlap: Floats = both[0]  # (groups, groups): the share of all pairs that are in one cluster
        self.products: Floats = both[1:]  # (columns, groups, groups): their residuals' products

    def _products(self, totals: Floats, count: int) -> Floats:
        # Most cells hold one group, and would make a huge matrix of zeros.
        mixed = np.bincount(self._cluster)[self._cluster] > 1
        rows = numbered(self._cluster[mixed])
        spread = np.zeros((totals.shape[1], rows.max(initial=-1) + 1, count))
        spread[:, rows, self._group[mixed]] = totals[mixed].T
        products, diagonal = spread.mT @ spread, np.arange(count)
        products[:, diagonal, diagonal] = summed(self._group, totals**2, count).T
        return products

    def variance(self, weights: Floats) -> Floats:
        """Of the weighted means, if only these clusters made judgements alike."""
        return self.products / (1 - self.overlap) @ weights @ weights

    def degrees(self, loads: Floats) -> float:
        """Of freedom in that variance, given each group's part in it: clusters less one, if they are even."""
        own = loads[self._group] * self._share
        diagonal = np.bincount(self._cluster, own)
        squares = diagonal @ (diagonal - 2 * np.bincount(self._cluster, own * self._share))
        return float(
            (loads @ (1 - self.overlap.diagonal())) ** 2 / (squares + loads @ self.overlap**2 @ loads)
        )


@dataclass(frozen=True)
class Uncertainty:
    variance: Floats
    degrees: Floats
    independent: Floats  # the variance if no two trials were alike


class GroupMeans:
    """`groups` are numbered from 0, and none is empty."""

    def __init__(self, subjects: Integers, items: Integers, groups: Integers, scores: Floats) -> None:
        self.sizes = np.bincount(groups)
        self.means = summed(groups, scores, len(self.sizes)) / self.sizes[:, None]
        residuals = scores - self.means[groups]
        self.subjects, self.items, self.cells = (
            Clusters(clusters, groups, self.sizes, residuals)
            for clusters in (subjects, items, subjects * (items.max() + 1) + items)
        )
        self._apart = 1 - self.subjects.overlap - self.items.overlap + self.cells.overlap

    @property
    def show_variation(self) -> bool:
        """Whether every group has judgements that share neither a subject nor an item."""
        return bool((self._apart > NOTHING).all())

    @cached_property
    def covariance(self) -> Floats:
        """(columns, groups, groups). Residuals' products fall short by this very value, hence the divisor."""
        return (self.subjects.products + self.items.products - self.cells.products) / self._apart

    def uncertainty(self, weights: Floats) -> Uncertainty:
        """Of the weighted sum of the means, with Satterthwaite's degrees of freedom."""
        variance = np.maximum(self.covariance @ weights @ weights, 0)
        by_subject, by_item = self.subjects.variance(weights), self.items.variance(weights)
        loads = weights**2 / self.sizes
        subjects, items, cells = (level.degrees(loads) for level in (self.subjects, self.items, self.cells))
        doubt = by_subject**2 / subjects + by_item**2 / items + (by_subject + by_item - variance) ** 2 / cells
        # Where the parts nearly cancel, the formula falls to 0 and the interval would have no end.
        degrees = np.maximum(variance**2 / np.maximum(doubt, NOTHING**4), min(subjects, items))
        return Uncertainty(variance, degrees, self.cells.variance(weights))
