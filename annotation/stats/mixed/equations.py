"""This module solves Henderson's mixed model equations, exactly or, for large crowds, by iteration.

`ratios` are each term's variance over the noise's. With M the design's matrix, W its weights and D the ratios
by column, the equations' matrix is M'WM + 1/D. P is the projection that REML is written in.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Protocol

import numpy as np
import scipy

from annotation.stats.arrays import Floats
from annotation.stats.estimates import LeftOut
from annotation.stats.mixed.design import ITEM, SUBJECT, Design

MOST_EXACT_WORK = 6e8  # multiplications for one solution
MOST_EXACT_NUMBERS = 2e7  # in one array
MAX_STEPS = 1000
FEW_LEVELS = 30
PROBED_LEVELS = 40_000  # probes times levels, at which a standard error is off by a few thousandths


class NotConverged(LeftOut):
    """The fit of a mixed model did not settle within its limit of steps."""

    def __init__(self) -> None:
        super().__init__("the mixed model did not converge")


class Equations(Protocol):
    """These are the mixed model equations of one design, at given variance ratios."""

    is_exact: bool
    log_determinant: float

    def solve(self, right: Floats, tolerance: float = ...) -> Floats:
        """Solve the equations for each column of `right`."""

    def traces(self, effects: Floats) -> Floats:
        """Return the trace of Z'PZ for each term's columns Z. `effects` is the solution for the scores."""


def equations_for(design: Design) -> Callable[[Floats], Equations]:
    """Return a function that sets up the design's equations for given ratios."""
    blocks = min(
        (_Blocks(design, factor) for factor in (ITEM, SUBJECT)), key=lambda candidate: candidate.work
    )
    if blocks.work <= MOST_EXACT_WORK and blocks.numbers <= MOST_EXACT_NUMBERS:
        return partial(_Exact, blocks)
    return partial(_Iterative, _IterativeSetup(design))


def _deviations(design: Design, ratios: Floats) -> Floats:
    """Return each column's standard deviation. Scaled by it, a variance of 0 needs no special case."""
    deviations = design.membership @ np.sqrt(ratios)
    deviations[: design.fixed_count] = 1
    return deviations


class _Blocks:
    """Blocks split the cross-products into a small block for each unit of one factor, and the other columns.

    No judgement has two items, or two subjects, so those blocks can be eliminated one by one.
    """

    def __init__(self, design: Design, factor: str) -> None:
        self.design, units = design, design.units_of(factor)
        self.inner, self.outer = np.flatnonzero(units >= 0), np.flatnonzero(units < 0)
        self.inner = self.inner[np.argsort(units[self.inner], kind="stable")]
        sizes = np.bincount(units[self.inner], minlength=1)
        count, width, others = len(sizes), max(int(sizes.max()), 1), len(self.outer)
        self.shape = count, width
        # Where each inner column lies once all blocks are padded to one width.
        padding = width - sizes
        self.places = np.arange(len(self.inner)) + np.repeat(np.cumsum(padding) - padding, sizes)
        self.numbers = count * width * (width + others)
        self.work = self.numbers * (width + others) + others**3

    def padded(self, values: Floats) -> Floats:
        """Arrange the inner rows of (columns, n) values as (units, width, n)."""
        padded = np.zeros((self.shape[0] * self.shape[1], values.shape[1]))
        padded[self.places] = values[self.inner]
        return padded.reshape(*self.shape, values.shape[1])

    @cached_property
    def parts(self) -> tuple[Floats, Floats, Floats]:
        """Return the cross-products of inner by inner, inner by outer, and outer by outer columns.

        The first are (units, width, width), and the second (units, width, outer).
        """
        products, (count, width) = self.design.products, self.shape
        by_outer, entries = products[:, self.outer].toarray(), products[self.inner][:, self.inner].tocoo()
        within = np.zeros((count * width, width))
        within[self.places[entries.row], self.places[entries.col] % width] = entries.data
        return within.reshape(count, width, width), self.padded(by_outer), by_outer[self.outer]


def _flat(blocks: Floats) -> Floats:
    return blocks.reshape(blocks.shape[0] * blocks.shape[1], blocks.shape[2])


class _Exact:
    """This exact solver eliminates the blocks and inverts their Schur complement."""

    is_exact = True

    def __init__(self, blocks: _Blocks, ratios: Floats) -> None:
        self._blocks, design = blocks, blocks.design
        within, across, outer = blocks.parts
        deviations = _deviations(design, ratios)
        scale = blocks.padded(deviations[:, None]) * blocks.padded(deviations[:, None]).mT
        inner = within * scale + np.eye(blocks.shape[1])
        self._inner_inverse = np.linalg.inv(inner) * scale
        self._absorbed = self._inner_inverse @ across
        self._reduced = outer - _flat(across).T @ _flat(self._absorbed)  # the Schur complement
        scale = np.outer(deviations[blocks.outer], deviations[blocks.outer])
        root = np.linalg.cholesky(self._reduced * scale + np.diag(blocks.outer >= design.fixed_count))
        lower = scipy.linalg.lapack.dpotri(root, lower=True)[0]
        self._outer_inverse = (lower + np.tril(lower, -1).T) * scale
        self.log_determinant = np.linalg.slogdet(inner)[1].sum() + 2 * np.log(root.diagonal()).sum()

    def solve(self, right: Floats, tolerance: float = 0) -> Floats:
        blocks, solution = self._blocks, np.empty_like(right)
        inner = blocks.padded(right)
        outer = self._outer_inverse @ (right[blocks.outer] - _flat(self._absorbed).T @ _flat(inner))
        solution[blocks.outer] = outer
        padded = _flat(self._inner_inverse @ inner) - _flat(self._absorbed) @ outer
        solution[blocks.inner] = padded[blocks.places]
        return solution

    def traces(self, effects: Floats) -> Floats:
        blocks, diagonal = self._blocks, np.empty(len(effects))
        within, across, _ = blocks.parts
        inner = np.einsum("uii->ui", within - within @ self._inner_inverse @ within).ravel()
        coupling = _flat(across - within @ self._absorbed)
        diagonal[blocks.inner] = (inner - self._explained(coupling))[blocks.places]
        diagonal[blocks.outer] = self._reduced.diagonal() - self._explained(self._reduced)
        return diagonal @ blocks.design.membership

    def _explained(self, rows: Floats) -> Floats:
        return np.einsum("ij,ij->i", rows @ self._outer_inverse, rows)


class _IterativeSetup:
    """This setup holds the matrices and the probes that all iterative solutions of one design share."""

    def __init__(self, design: Design) -> None:
        self.design, subjects, items = design, design.units_of(SUBJECT), design.units_of(ITEM)
        self.transposed = design.matrix.T.tocsr()
        unit, entries = np.where(items >= 0, 2 * items, 2 * subjects + 1), design.products.tocoo()
        same = unit[entries.row] == unit[entries.col]
        coordinates = entries.row[same], entries.col[same]
        self.within_units = scipy.sparse.csc_array((entries.data[same], coordinates), entries.shape)
        self.probes: Floats | None = None
        self.probes_solved: Floats | None = None  # at the last ratios, as a start for the next

    def times(self, columns: Floats) -> Floats:
        """Multiply the cross-products by the columns, in whichever way takes less work."""
        products, matrix = self.design.products, self.design.weighted
        return products @ columns if products.nnz < 2 * matrix.nnz else self.transposed @ (matrix @ columns)


class _Iterative:
    """This solver uses conjugate gradients, with each subject's and item's block as the preconditioner."""

    is_exact = False
    log_determinant = 0.0  # is not known

    def __init__(self, setup: _IterativeSetup, ratios: Floats) -> None:
        self._setup, design = setup, setup.design
        self._precisions = design.precisions(ratios)[:, None]
        self._active = self._precisions[:, 0] > 0
        self._active[: design.fixed_count] = True
        blocks = (setup.within_units + scipy.sparse.diags_array(self._precisions[:, 0])).tocsc()
        self._blocks = scipy.sparse.linalg.splu(blocks[self._active][:, self._active].tocsc())

    def _times(self, columns: Floats) -> Floats:
        return self._setup.times(columns) + self._precisions * columns

    def _preconditioned(self, residual: Floats) -> Floats:
        solution = np.zeros_like(residual)
        solution[self._active] = self._blocks.solve(residual[self._active])
        return solution

    def solve(self, right: Floats, tolerance: float = 1e-6, start: Floats | None = None) -> Floats:
        dot = partial(np.einsum, "ij,ij->j")
        solution = np.zeros_like(right) if start is None else start * self._active[:, None]
        residual = right.copy() if start is None else right - self._times(solution)
        threshold = tolerance**2 * dot(right, self._preconditioned(right))
        direction = self._preconditioned(residual)
        norm = dot(residual, direction)
        for _ in range(MAX_STEPS):
            if not (unfinished := norm > threshold).any():
                return solution
            change = self._times(direction)
            length = unfinished * norm / np.where(unfinished, dot(direction, change), 1)
            solution += length * direction
            residual -= length * change
            steepest, last_norm = self._preconditioned(residual), norm
            norm = dot(residual, steepest)
            direction = steepest + direction * (unfinished * norm / np.where(unfinished, last_norm, 1))
        raise NotConverged

    def traces(self, effects: Floats) -> Floats:
        """Estimate the traces from a few probes (Hutchinson's method), as inverting would take too long."""
        setup = self._setup
        if setup.probes is None:
            setup.probes = _probes(setup.design, effects)
        right = setup.times(setup.probes)
        setup.probes_solved = self.solve(right, 1e-4, setup.probes_solved)
        return (setup.probes * (right - setup.times(setup.probes_solved))).sum(1) @ setup.design.membership


def _probes(design: Design, effects: Floats) -> Floats:
    """Return columns whose outer products add up to the identity: on average, or for a small term exactly."""
    large = [span for span in design.spans if span.stop - span.start > FEW_LEVELS]
    few = [n for span in design.spans if span not in large for n in range(span.start, span.stop)]
    count = int(np.clip(PROBED_LEVELS // min((s.stop - s.start for s in large), default=1), 3, 12))
    signs = np.random.default_rng(0).choice([-1, 1], (len(effects), count)) / count**0.5
    probes = np.zeros((len(effects), count + len(few)))
    for span in large:  # dealt by the size of each effect, so that no name or order of rows matters
        probes[span.start + np.argsort(abs(effects[span])), :count] = signs[span]
    probes[few, count + np.arange(len(few))] = 1
    return probes
