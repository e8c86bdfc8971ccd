"""This module builds a mixed model's design matrix: which fixed and random effects each judgement has."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # loads each part on first use, so commands start quickly

from annotation.stats.arrays import (
    Floats,
    Integers,
    Sparse,
    factorize,
    first_rows,
    indicators,
    interaction,
    row_components,
)

SUBJECT, ITEM = "subject", "item"


@dataclass(frozen=True)
class Term:
    """A term is a random effect of each subject or item, or of each in each group, such as a system."""

    factor: str  # SUBJECT or ITEM
    units: Integers  # each judgement's subject or item, numbered from 0
    cells: Integers  # each judgement's system and condition, as one number
    grouping: Integers  # each cell's group

    @cached_property
    def levels(self) -> Integers:
        """Return each judgement's level of the effect."""
        return interaction(self.units, self.grouping[self.cells])

    @cached_property
    def examples(self) -> Integers:
        """Return the row of one judgement of each level."""
        return first_rows(self.levels)

    def __len__(self) -> int:
        return len(self.examples)

    def is_same_as(self, other: "Term") -> bool:
        """Say whether both terms divide the judgements into the same levels."""
        recoded = other.levels[self.examples][self.levels]
        return len(self) == len(other) and np.array_equal(recoded, other.levels)


def crossed_terms(
    subjects: Integers, items: Integers, cells: Integers, groupings: Sequence[Integers]
) -> list[Term]:
    """Return an effect of items and one of subjects for each way to group the cells."""
    factors = {ITEM: factorize(items), SUBJECT: factorize(subjects)}
    return [Term(name, units, cells, grouping) for name, units in factors.items() for grouping in groupings]


def identifiable(terms: Sequence[Term]) -> list[Term]:
    """Drop the terms that the data can't tell from an earlier one, from the noise, or from the means."""
    kept: list[Term] = []
    for term in terms:
        if term.units.any() and len(term) < len(term.units) and not any(map(term.is_same_as, kept)):
            kept.append(term)
    return kept


def degrees_among(units: Integers, cells: Integers, systems: Integers | None = None) -> int:
    """Count the degrees of freedom among subjects or items, as an analysis of variance would.

    With `systems`, count those for a difference between systems, to which each further system adds.
    """
    components = row_components(units, cells)
    between = len(np.unique(units)) - (components.max() + 1)
    if systems is None:
        return int(between)
    return int(
        max(between, interaction(units, systems).max() - interaction(components, systems).max() - between)
    )


@dataclass(frozen=True)
class Design:
    """A design is a matrix whose columns are the fixed effects, and then the levels of each term in turn."""

    fixed: Sparse  # (judgements, fixed effects), of full rank
    terms: Sequence[Term]
    weights: Sparse | None = None  # the inverse covariance of the noise, up to a factor; None if it is even
    constraints: int = 0  # how far the rank of the weights falls short of the number of judgements

    @cached_property
    def matrix(self) -> Sparse:
        return scipy.sparse.hstack([self.fixed, *(indicators(term.levels) for term in self.terms)], "csr")

    def weigh(self, values: Floats | Sparse) -> Floats | Sparse:
        """Multiply the judgements' values by the weights."""
        return values if self.weights is None else self.weights @ values

    @cached_property
    def weighted(self) -> Sparse:
        return self.weigh(self.matrix)

    @cached_property
    def products(self) -> Sparse:
        """Return the weighted cross-products of the columns."""
        return (self.matrix.T @ self.weighted).tocsr()

    @property
    def fixed_count(self) -> int:
        return self.fixed.shape[1]

    @property
    def residual_degrees(self) -> int:
        return self.fixed.shape[0] - self.constraints - self.fixed_count

    @cached_property
    def spans(self) -> list[slice]:
        """Return the columns of each term."""
        ends = np.cumsum([self.fixed_count, *map(len, self.terms)]).tolist()
        return list(map(slice, ends, ends[1:]))

    @cached_property
    def membership(self) -> Floats:
        """Return a (columns, terms) matrix with a 1 where a column belongs to a term."""
        sizes = [self.fixed_count, *map(len, self.terms)]
        return np.repeat(np.eye(len(sizes))[:, 1:], sizes, axis=0)

    def precisions(self, variances: Floats) -> Floats:
        """Return 1 / its term's variance for each column, or 0 for a fixed effect or a variance of 0."""
        by_column = self.membership @ variances
        return np.divide(1, by_column, where=by_column > 0, out=np.zeros_like(by_column))

    def units_of(self, factor: str) -> Integers:
        """Return the subject or item that each column belongs to, or -1 for the other columns."""
        units = np.full(self.matrix.shape[1], -1)
        for term, span in zip(self.terms, self.spans, strict=True):
            if term.factor == factor:
                units[span] = term.units[term.examples]
        return units
