"""This module estimates group means and their covariance, clustered two ways: by subject and by item.

docs/reference/statistics.md gives the formulas. Scores have a column for each answer.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.stats.arrays import EPSILON, Floats, Integers, factorize, group_sums


class Clusters:
    """This is one level of clustering, with sums over the pairs of judgements that share a cluster.

    Each sum is kept for each two groups, as a (groups, groups) matrix.
    """

    def __init__(self, clusters: Integers, groups: Integers, sizes: Integers, residuals: Floats) -> None:
        count = len(sizes)
        keys, entries = np.unique(clusters * count + groups, return_inverse=True)
        self._cluster, self._group = factorize(keys // count), keys % count
        self._share = np.bincount(entries) / sizes[self._group]
        totals = group_sums(entries, residuals) / sizes[self._group, None]
        products = self._products(np.column_stack([self._share, totals]), count)
        self.overlap: Floats = products[0]  # (groups, groups): the share of all pairs that are in one cluster
        self.products: Floats = products[1:]  # (columns, groups, groups): their residuals' products

    def _products(self, totals: Floats, count: int) -> Floats:
        # Most cells hold one group, and would make a huge matrix of zeros.
        mixed = np.bincount(self._cluster)[self._cluster] > 1
        rows = factorize(self._cluster[mixed])
        by_cluster = np.zeros((totals.shape[1], rows.max(initial=-1) + 1, count))
        by_cluster[:, rows, self._group[mixed]] = totals[mixed].T
        products, diagonal = by_cluster.mT @ by_cluster, np.arange(count)
        products[:, diagonal, diagonal] = group_sums(self._group, totals**2).T
        return products

    def variance(self, weights: Floats) -> Floats:
        """Return the variance of the weighted sum of the means, clustered at this level alone."""
        return self.products / (1 - self.overlap) @ weights @ weights

    def degrees(self, loads: Floats) -> float:
        """Return that variance's degrees of freedom, given each group's load in it.

        With even clusters, this is the number of clusters less one.
        """
        leverage = loads[self._group] * self._share
        diagonal = np.bincount(self._cluster, leverage)
        squares = diagonal @ (diagonal - 2 * np.bincount(self._cluster, leverage * self._share))
        return float(
            (loads @ (1 - self.overlap.diagonal())) ** 2 / (squares + loads @ self.overlap**2 @ loads)
        )


@dataclass(frozen=True)
class Uncertainty:
    """An uncertainty is an estimate's sampling variance and degrees of freedom, for each column of scores."""

    variance: Floats
    degrees: Floats
    independent: Floats  # the variance if the trials were independent


class GroupMeans:
    """These are the mean scores of groups, which are numbered from 0 and none of which is empty."""

    def __init__(self, subjects: Integers, items: Integers, groups: Integers, scores: Floats) -> None:
        self.sizes = np.bincount(groups)
        self.means = group_sums(groups, scores) / self.sizes[:, None]
        residuals = scores - self.means[groups]
        self.subjects, self.items, self.cells = (
            Clusters(clusters, groups, self.sizes, residuals)
            for clusters in (subjects, items, subjects * (items.max() + 1) + items)
        )
        self._unrelated = 1 - self.subjects.overlap - self.items.overlap + self.cells.overlap

    @property
    def has_estimable_variance(self) -> bool:
        """Say whether every group has judgements that share neither a subject nor an item."""
        return bool((self._unrelated > EPSILON).all())

    @cached_property
    def covariance(self) -> Floats:
        """Return the means' covariance, as (columns, groups, groups).

        The residuals' products fall short by this very covariance, which the divisor corrects.
        """
        return (self.subjects.products + self.items.products - self.cells.products) / self._unrelated

    def uncertainty(self, weights: Floats) -> Uncertainty:
        """Return the variance of a weighted sum of the means, with Satterthwaite's degrees of freedom."""
        variance = np.maximum(self.covariance @ weights @ weights, 0)
        by_subject, by_item = self.subjects.variance(weights), self.items.variance(weights)
        loads = weights**2 / self.sizes
        subjects, items, cells = (level.degrees(loads) for level in (self.subjects, self.items, self.cells))
        by_cell = by_subject + by_item - variance
        denominator = by_subject**2 / subjects + by_item**2 / items + by_cell**2 / cells
        # Where the parts nearly cancel, the formula falls to 0 and the interval would have no end.
        degrees = np.maximum(variance**2 / np.maximum(denominator, EPSILON**4), min(subjects, items))
        return Uncertainty(variance, degrees, self.cells.variance(weights))
