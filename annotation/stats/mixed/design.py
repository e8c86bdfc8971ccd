"""Which fixed and random effects each judgement has."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy  # loads each part on first use, so commands start quickly

from annotation.stats.clustered import Floats, Integers, combined, numbered

SUBJECT, ITEM = "subject", "item"
Sparse = Any  # scipy's sparse arrays have no type annotations


@dataclass(frozen=True)
class Term:
    """A random effect of each subject or item, or of each in each group, such as a system."""

    factor: str  # SUBJECT or ITEM
    units: Integers  # each judgement's subject or item, numbered from 0
    cells: Integers  # each judgement's system and condition, as one number
    grouping: Integers  # each cell's group

    @cached_property
    def levels(self) -> Integers:
        return combined(self.units, self.grouping[self.cells])

    @cached_property
    def examples(self) -> Integers:
        """One judgement of each level."""
        return np.unique(self.levels, return_index=True)[1]

    def __len__(self) -> int:
        return len(self.examples)

    def is_same_as(self, other: "Term") -> bool:
        return len(self) == len(other) and bool(
            (other.levels[self.examples][self.levels] == other.levels).all()
        )


def crossed_terms(
    subjects: Integers, items: Integers, cells: Integers, groupings: Sequence[Integers]
) -> list[Term]:
    """Return an effect of items and one of subjects for each way to group the cells."""
    factors = {ITEM: numbered(items), SUBJECT: numbered(subjects)}
    return [Term(name, units, cells, one) for name, units in factors.items() for one in groupings]


def distinct(terms: Sequence[Term]) -> list[Term]:
    """Drop the terms that the data can't tell from an earlier one, from the noise, or from the means."""
    kept: list[Term] = []
    for term in terms:
        if term.units.any() and len(term) < len(term.units) and not any(map(term.is_same_as, kept)):
            kept.append(term)
    return kept


def indicators(codes: Integers, size: int | None = None) -> Sparse:
    """Return a matrix with a row for each code, which has a 1 in that code's column."""
    shape = len(codes), size or codes.max() + 1
    return scipy.sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape)


def linked(first: Integers, second: Integers) -> Integers:
    """Number the judgements alike if a chain of shared `first` or `second` values joins them."""
    first, second = numbered(first), numbered(second) + len(first)
    size = 2 * len(first)
    links = scipy.sparse.coo_array((np.ones(len(first)), (first, second)), (size, size))
    return numbered(scipy.sparse.csgraph.connected_components(links, directed=False)[1][first])


def degrees_among(units: Integers, cells: Integers, systems: Integers | None = None) -> int:
    """Count the degrees of freedom among subjects or items, as an analysis of variance would.

    With `systems`, count those for a difference between systems, to which each further system adds.
    """
    part = linked(units, cells)
    between = len(np.unique(units)) - (part.max() + 1)
    if systems is None:
        return int(between)
    return int(max(between, combined(units, systems).max() - combined(part, systems).max() - between))


@dataclass(frozen=True)
class Design:
    """Its columns are the fixed effects, and then the levels of each term in turn."""

    fixed: Sparse  # (judgements, fixed effects), of full rank
    terms: Sequence[Term]
    weights: Sparse | None = None  # the inverse covariance of the noise, up to a factor; None if it is even
    constraints: int = 0  # how far the rank of the weights falls short of the number of judgements

    @cached_property
    def matrix(self) -> Sparse:
        return scipy.sparse.hstack([self.fixed, *(indicators(term.levels) for term in self.terms)], "csr")

    def weigh(self, values: Floats | Sparse) -> Floats | Sparse:
        return values if self.weights is None else self.weights @ values

    @cached_property
    def weighted(self) -> Sparse:
        return self.weigh(self.matrix)

    @cached_property
    def products(self) -> Sparse:
        """The weighted cross-products of the columns."""
        return (self.matrix.T @ self.weighted).tocsr()

    @property
    def fixed_count(self) -> int:
        return self.fixed.shape[1]

    @property
    def residual_degrees(self) -> int:
        return self.fixed.shape[0] - self.constraints - self.fixed_count

    @cached_property
    def spans(self) -> list[slice]:
        """The columns of each term."""
        ends = np.cumsum([self.fixed_count, *map(len, self.terms)]).tolist()
        return list(map(slice, ends, ends[1:]))

    @cached_property
    def membership(self) -> Floats:
        """A (columns, terms) matrix with a 1 where a column belongs to a term."""
        found = np.zeros((self.matrix.shape[1], len(self.terms)))
        for place, span in enumerate(self.spans):
            found[span, place] = 1
        return found

    def units_of(self, factor: str) -> Integers:
        """Return the subject or item that each column belongs to, or -1 for the other columns."""
        found = np.full(self.matrix.shape[1], -1)
        for term, span in zip(self.terms, self.spans, strict=True):
            if term.factor == factor:
                found[span] = term.units[term.examples]
        return found
