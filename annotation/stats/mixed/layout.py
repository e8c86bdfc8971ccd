"""This module decides how systems and conditions enter the model of scores, by how the data cover them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from annotation.stats.arrays import (
    Floats,
    Integers,
    count_distinct,
    factorize,
    first_rows,
    group_components,
    indicators,
    interaction,
)
from annotation.stats.mixed.design import Design, Term, crossed_terms, degrees_among, identifiable
from annotation.stats.raters import FIXED
from workspace.core.phrasing import joined

MAX_CELLS = 240  # that each get a mean of their own
Conditions = tuple[int, ...]


def condition_weights(counts: Floats | Integers) -> Floats:
    """Weigh each condition by how well it compares the systems, from (systems, conditions) counts.

    Where no condition has two systems, each weighs as much as it was judged.
    """
    totals = counts.sum(0)
    return totals - (counts**2).sum(0) / totals + 1e-9 * totals


class Degrees(NamedTuple):
    """These are the degrees of freedom among the subjects, and among the items."""

    subjects: int
    items: int


@dataclass(frozen=True)
class Layout:
    """A layout gives each judgement's subject, item, system and condition.

    Systems and conditions are numbered from 0.
    """

    subjects: Integers
    items: Integers
    systems: Integers
    conditions: Integers

    @cached_property
    def shape(self) -> tuple[int, int]:
        return int(self.systems.max()) + 1, int(self.conditions.max()) + 1

    @cached_property
    def cells(self) -> Integers:
        """Return each judgement's cell, which is its system and condition as one code."""
        return self.systems * self.shape[1] + self.conditions

    @cached_property
    def counts(self) -> Integers:
        """Count the judgements in each cell, as (systems, conditions)."""
        return np.bincount(self.cells, minlength=self.shape[0] * self.shape[1]).reshape(self.shape)

    @cached_property
    def system_of_cell(self) -> Integers:
        return np.arange(self.counts.size) // self.shape[1]

    @cached_property
    def has_cell_means(self) -> bool:
        """Say whether each system has a mean of its own in each condition in which it was judged.

        Most judgements' cells must have several subjects and items, or their variance would be lost.
        """
        if self.shape[1] == 1:
            return True
        cells, factors = factorize(self.cells), [self.items] + [self.subjects] * bool(np.ptp(self.subjects))
        is_replicated = all((count_distinct(cells, units)[cells] > 1).mean() > 0.5 for units in factors)
        return is_replicated and int(cells.max()) < MAX_CELLS

    @cached_property
    def has_conditions(self) -> bool:
        """Say whether conditions have effects. If each is one subject's or item's, that effect holds it."""
        size = self.shape[1]
        return size == 1 or not any(
            interaction(self.conditions, units).max() + 1 == size == len(np.unique(units))
            for units in (self.subjects, self.items)
        )

    @cached_property
    def connected_sets(self) -> Integers:
        """Return each system's connected set: the systems that a chain of shared conditions joins."""
        return group_components(self.systems, self.conditions)

    @cached_property
    def rater_sets(self) -> Integers:
        """Return each system's set of raters, where a chain of shared raters joins systems into one."""
        return group_components(self.systems, self.subjects)

    @cached_property
    def coding(self) -> Floats:
        """Return a (cells, fixed effects) matrix that gives each cell's mean."""
        systems, conditions = self.shape
        if self.has_cell_means:
            return indicators(np.flatnonzero(self.counts), self.counts.size).T.toarray()
        by_system = np.eye(systems)[self.system_of_cell]
        if not self.has_conditions:
            return by_system
        references = first_rows(group_components(self.conditions, self.systems))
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
            systems
            if len(systems) > 1
            else np.flatnonzero(self.connected_sets == self.connected_sets[systems])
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
            weights = self.counts.sum(0) * (
                (self.connected_sets[:, None] == self.connected_sets) @ self.counts > 0
            )
        weights = weights / np.maximum(weights.sum(1, keepdims=True), 1e-300)
        return np.eye(self.shape[0])[self.system_of_cell] * weights.reshape(-1, 1)

    def rater_set_of(self, systems: Integers | list[int]) -> int | None:
        """Return the set of raters that judged all of these systems, or None if it took several."""
        rater_sets = self.rater_sets[systems]
        return None if np.ptp(rater_sets) else int(rater_sets[0])

    def fixed_raters(self, raters: str, rater_set: int | None = None) -> np.ndarray | None:
        """Mark the judgements of one set of fixed raters, or of all. For random raters, return None."""
        if raters != FIXED:
            return None
        return (self.rater_sets[self.systems] == rater_set) | (rater_set is None)

    @cached_property
    def degrees(self) -> Degrees:
        """Return the degrees of freedom of a mean, or of a difference between conditions."""
        main_effects = [self.systems] + [self.conditions] * self.has_conditions
        strata = [self.cells] if self.has_cell_means else main_effects
        factors = self.subjects, self.items
        return Degrees(*(min(degrees_among(units, stratum) for stratum in strata) for units in factors))

    @cached_property
    def degrees_of_difference(self) -> Degrees:
        """Return the degrees of freedom of a difference between systems."""
        strata = self.cells if self.has_cell_means else self.systems
        return Degrees(*(degrees_among(units, strata, self.systems) for units in (self.subjects, self.items)))

    @cached_property
    def terms(self) -> list[Term]:
        """Return the random effects: subjects and items, each by system, and by cell if cells have means."""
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
        """Build the design matrix, with those of the terms that the data can identify."""
        return Design(scipy.sparse.csr_array(self.coding)[self.cells], identifiable(self.terms))


def describe_effects(layout: Layout) -> str:
    """Name a model's effects, as in "fixed effects of system, and random effects of items and subjects"."""
    systems, conditions = (size > 1 for size in layout.shape)
    fixed = ["system"] * systems + ["condition"] * (conditions and layout.has_conditions)
    fixed += ["their interaction"] * (systems and conditions and layout.has_cell_means)
    terms = [" by ".join([f"{term.factor}s", *layout.varies_by(term)]) for term in layout.design.terms]
    random = f"random effects of {joined(terms)}" if terms else "each judgement independent of the others"
    return f"fixed effects of {joined(fixed)}, and {random}" if fixed else random
