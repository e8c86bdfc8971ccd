"""How systems and conditions enter the model of scores, which depends on how the data cover them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from annotation.analysis.crossed import Floats, Integers, combined, numbered
from annotation.analysis.mixed.design import Design, Term, crossed_terms, degrees_among, distinct, linked
from workspace.phrasing import joined

MOST_CELLS = 240  # that each get a mean of their own


def condition_weights(counts: Floats | Integers) -> Floats:
    """From (systems, conditions) counts, weigh each condition by how well it compares the systems."""
    totals = counts.sum(0)
    weights = totals - (counts**2).sum(0) / totals if len(counts) > 1 else totals
    return weights / weights.sum()


class Degrees(NamedTuple):
    """The degrees of freedom among the subjects, and among the items."""

    subjects: int
    items: int


@dataclass(frozen=True)
class Layout:
    """Each judgement's subject, item, system and condition. Systems and conditions are numbered from 0."""

    subjects: Integers
    items: Integers
    systems: Integers
    conditions: Integers

    @cached_property
    def shape(self) -> tuple[int, int]:
        return int(self.systems.max()) + 1, int(self.conditions.max()) + 1

    @cached_property
    def cells(self) -> Integers:
        return self.systems * self.shape[1] + self.conditions

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.cells, minlength=self.shape[0] * self.shape[1]).reshape(self.shape)

    @cached_property
    def system_of_cell(self) -> Integers:
        return np.arange(self.counts.size) // self.shape[1]

    def _is_replicated(self, groups: Integers) -> bool:
        """Say whether most groups have several items, and several subjects if there are several at all."""
        factors = [self.items, self.subjects] if np.ptp(self.subjects) else [self.items]
        return all((units_in(numbered(groups), units) > 1).mean() > 0.5 for units in factors)

    @cached_property
    def has_cell_means(self) -> bool:
        """Whether each system has a mean of its own in each condition."""
        if self.shape[1] == 1:
            return True
        return bool(self.counts.all()) and self.counts.size <= MOST_CELLS and self._is_replicated(self.cells)

    @cached_property
    def has_conditions(self) -> bool:
        """Whether conditions have effects. One with a single subject or item is part of that one's effect."""
        return self.has_cell_means or self._is_replicated(self.conditions)

    @cached_property
    def _parts(self) -> Integers:
        """For each cell that was judged, a number that it shares with those that it can be compared with."""
        found, judged = np.full(self.shape, -1), np.nonzero(self.counts)
        found[judged] = linked(*judged)
        return found

    @cached_property
    def coding(self) -> Floats:
        """A (cells, fixed effects) matrix that gives each cell's mean."""
        systems, conditions = self.shape
        if self.has_cell_means:
            return np.eye(self.counts.size)
        by_system = np.eye(systems)[self.system_of_cell]
        if not self.has_conditions:
            return by_system
        references = np.unique(self._parts.max(0), return_index=True)[1]
        return np.hstack([by_system, np.tile(np.delete(np.eye(conditions), references, 1), (systems, 1))])

    @cached_property
    def averaging(self) -> Floats:
        """A (cells, systems) matrix that averages each system over the same mix of conditions."""
        if self.has_cell_means:
            weights = np.tile(condition_weights(self.counts), (self.shape[0], 1))
        else:
            weights = self.counts.sum(0) * (self._parts.max(1)[:, None] == self._parts.max(0))
        weights = weights / weights.sum(1, keepdims=True)
        return np.eye(self.shape[0])[self.system_of_cell] * weights.reshape(-1, 1)

    @cached_property
    def strata(self) -> Integers:
        """For each judgement, the finest group that has a fixed effect."""
        return self.cells if self.has_conditions else self.systems

    @cached_property
    def degrees(self) -> Degrees:
        """Those that a mean has, or a difference between conditions."""
        return Degrees(*(degrees_among(units, self.strata) for units in (self.subjects, self.items)))

    @cached_property
    def degrees_of_difference(self) -> Degrees:
        """Those that a difference between systems has."""
        factors = self.subjects, self.items
        return Degrees(*(degrees_among(units, self.strata, self.systems) for units in factors))

    @cached_property
    def terms(self) -> list[Term]:
        """Subjects and items, each by system, and each by cell where the cells have means."""
        groupings = [0 * self.system_of_cell, self.system_of_cell]
        if self.has_cell_means and self.shape[1] > 1:
            groupings.append(np.arange(self.counts.size))
        return crossed_terms(self.subjects, self.items, self.cells, groupings)

    def varies_by(self, term: Term) -> list[str]:
        """Return which of "system" and "condition" a term's effects differ by."""
        grid = term.grouping.reshape(self.shape)
        return [name for axis, name in enumerate(("system", "condition")) if np.ptp(grid, axis=axis).any()]

    @cached_property
    def design(self) -> Design:
        return Design(scipy.sparse.csr_array(self.coding)[self.cells], distinct(self.terms))


def units_in(groups: Integers, units: Integers) -> Integers:
    """Count the different subjects or items in each group."""
    return np.bincount(groups[np.unique(combined(groups, units), return_index=True)[1]])


def effects_in_words(layout: Layout) -> str:
    """Name a model's effects, as in "fixed effects of system, and random effects of items and subjects"."""
    systems, conditions = (size > 1 for size in layout.shape)
    fixed = ["system"] * systems + ["condition"] * (conditions and layout.has_conditions)
    fixed += ["their interaction"] * (systems and conditions and layout.has_cell_means)
    random = []
    for term in distinct(layout.terms):
        random.append(" by ".join([f"{term.factor}s", *layout.varies_by(term)]))
    said = f"random effects of {joined(random)}" if random else "each judgement independent of the others"
    return f"fixed effects of {joined(fixed)}, and {said}" if fixed else said
