"""How systems and conditions enter the model of scores, which depends on how the data cover them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from annotation.stats.clustered import Floats, Integers, combined, numbered
from annotation.stats.mixed.design import (
    Design,
    Term,
    crossed_terms,
    degrees_among,
    distinct,
    indicators,
    linked,
)
from annotation.stats.raters import FIXED
from workspace.core.phrasing import joined

MOST_CELLS = 240  # that each get a mean of their own
Conditions = tuple[int, ...]


def condition_weights(counts: Floats | Integers) -> Floats:
    """From (systems, conditions) counts, weigh each condition by how well it compares the systems.

    Where no condition has two systems, each weighs as much as it was judged.
    """
    totals = counts.sum(0)
    return totals - (counts**2).sum(0) / totals + 1e-9 * totals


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

    @cached_property
    def has_cell_means(self) -> bool:
        """Whether each system has a mean of its own in each condition in which it was judged.

        Most judgements' cells must have several subjects and items, or their variance would be lost.
        """
        if self.shape[1] == 1:
            return True
        cells, factors = numbered(self.cells), [self.items] + [self.subjects] * bool(np.ptp(self.subjects))
        is_replicated = all((units_in(cells, units)[cells] > 1).mean() > 0.5 for units in factors)
        return is_replicated and int(cells.max()) < MOST_CELLS

    @cached_property
    def has_conditions(self) -> bool:
        """Whether conditions have effects. Where each is one subject's or item's, that effect holds it."""
        size = self.shape[1]
        return size == 1 or not any(
            combined(self.conditions, units).max() + 1 == size == len(np.unique(units))
            for units in (self.subjects, self.items)
        )

    @cached_property
    def sets(self) -> Integers:
        """For each system, a number that it shares with those that a chain of conditions joins it to."""
        return parts_of(self.systems, self.conditions)

    @cached_property
    def teams(self) -> Integers:
        """For each system, a number that it shares with those that a chain of subjects joins it to."""
        return parts_of(self.systems, self.subjects)

    @cached_property
    def coding(self) -> Floats:
        """A (cells, fixed effects) matrix that gives each cell's mean."""
        systems, conditions = self.shape
        if self.has_cell_means:
            return indicators(np.flatnonzero(self.counts), self.counts.size).T.toarray()
        by_system = np.eye(systems)[self.system_of_cell]
        if not self.has_conditions:
            return by_system
        references = np.unique(parts_of(self.conditions, self.systems), return_index=True)[1]
        return np.hstack([by_system, np.tile(np.delete(np.eye(conditions), references, 1), (systems, 1))])

    def shared_by(self, systems: Integers) -> Conditions:
        """Return the conditions in which all of these systems were judged."""
        return tuple(np.flatnonzero(self.counts[systems].all(0)).tolist())

    def scope(self, systems: Integers) -> Conditions:
        """Return the conditions to average these systems over, or none if the model's usual mix will do.

        A pair takes those that it shares, and one system those that its whole set shares.
        """
        if not self.has_cell_means or self.counts.all():
            return ()
        return self.shared_by(
            systems if len(systems) > 1 else np.flatnonzero(self.sets == self.sets[systems])
        )

    def averaging(self, scope: Conditions = ()) -> Floats:
        """Return a (cells, systems) matrix that averages each system over the same mix of conditions.

        With cell means, a system has only the conditions in which it was judged.
        """
        if self.has_cell_means:
            weights = condition_weights(self.counts) * (self.counts > 0)
            if scope:
                weights *= np.isin(np.arange(self.shape[1]), scope)
            elif not self.counts.all():
                weights = self.counts.astype(float)
        else:
            weights = self.counts.sum(0) * ((self.sets[:, None] == self.sets) @ self.counts > 0)
        weights = weights / np.maximum(weights.sum(1, keepdims=True), 1e-300)
        return np.eye(self.shape[0])[self.system_of_cell] * weights.reshape(-1, 1)

    def team_of(self, systems: Integers | list[int]) -> int | None:
        """Return the team of subjects that judged all of these systems, or None if it took several."""
        teams = self.teams[systems]
        return None if np.ptp(teams) else int(teams[0])

    def fixed_raters(self, raters: str, team: int | None) -> np.ndarray | None:
        """Mark the judgements of the raters that results speak of, unless they speak of raters in general."""
        if raters != FIXED:
            return None
        return np.ones(len(self.systems), bool) if team is None else self.teams[self.systems] == team

    def _degrees(self, count: Callable[[Integers], int]) -> Degrees:
        return Degrees(count(self.subjects), count(self.items))

    @cached_property
    def degrees(self) -> Degrees:
        """Those that a mean has, or a difference between conditions."""
        strata = (
            [self.cells] if self.has_cell_means else [self.systems] + [self.conditions] * self.has_conditions
        )
        return self._degrees(lambda units: min(degrees_among(units, own) for own in strata))

    @cached_property
    def degrees_of_difference(self) -> Degrees:
        """Those that a difference between systems has."""
        strata = self.cells if self.has_cell_means else self.systems
        return self._degrees(lambda units: degrees_among(units, strata, self.systems))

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


def parts_of(groups: Integers, links: Integers) -> Integers:
    """Number the groups, such as systems, alike if a chain of shared links, such as trials, joins them."""
    found = np.zeros(groups.max() + 1, np.intp)
    found[groups] = linked(groups, links)
    return found


def units_in(groups: Integers, units: Integers) -> Integers:
    """Count the different subjects or items in each group."""
    return np.bincount(groups[np.unique(combined(groups, units), return_index=True)[1]])


def effects_in_words(layout: Layout) -> str:
    """Name a model's effects, as in "fixed effects of system, and random effects of items and subjects"."""
    systems, conditions = (size > 1 for size in layout.shape)
    fixed = ["system"] * systems + ["condition"] * (conditions and layout.has_conditions)
    fixed += ["their interaction"] * (systems and conditions and layout.has_cell_means)
    random = [" by ".join([f"{term.factor}s", *layout.varies_by(term)]) for term in layout.design.terms]
    said = f"random effects of {joined(random)}" if random else "each judgement independent of the others"
    return f"fixed effects of {joined(fixed)}, and {said}" if fixed else said
