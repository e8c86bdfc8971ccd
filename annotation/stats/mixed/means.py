"""This module gives a fitted model's adjusted means, and any contrast's variance and degrees of freedom."""

from functools import cached_property

import numpy as np

from annotation.stats.arrays import Floats, Integers, indicators
from annotation.stats.estimates import TOO_FEW, TOO_FEW_ITEMS, Sampling
from annotation.stats.mixed.design import ITEM, SUBJECT
from annotation.stats.mixed.layout import Degrees
from annotation.stats.mixed.reml import Fit
from annotation.stats.mixed.threads import one_thread
from annotation.stats.raters import FIXED

CONFOUNDED = "the data can't tell this from a difference between subjects or between items"
FEWEST_DEGREES = 0.5  # below these, the data say nothing about the variance
ONE_DEGREE_ALLOWS = 1.5  # the limit where the subjects or the items have one degree of freedom


def max_degrees(among: float) -> float:
    """Return the most degrees of freedom that a test may have, given those among its subjects or items.

    A few subjects often agree by chance, and Satterthwaite's formula then forgets how few they are.
    This limit keeps false findings near 5% with two or three subjects, and hardly binds from five on.
    """
    return max(among**2, ONE_DEGREE_ALLOWS) if among > 0 else 0


def why_no_interval(subjects: Integers, items: Integers, raters: str) -> str:
    """Return why groups with so many subjects and items get no interval, or "" if they get one."""
    if raters == FIXED:
        return TOO_FEW_ITEMS if items.min() < 2 else ""
    return TOO_FEW if min(subjects.min(), items.min()) < 2 else ""


class Means:
    """These are weighted sums of the cells' true means, as a model estimates them.

    `fixed` is (fixed effects, means), and `cells` is the same sums as (cells, means). `fixed_raters` marks
    the judgements of raters who are no sample: each mean then includes the average of their own effects.
    """

    def __init__(self, fit: Fit, fixed: Floats, cells: Floats, fixed_raters: np.ndarray | None) -> None:
        self.fit, self._has_fixed_raters, design = fit, fixed_raters is not None, fit.design
        self.targets = np.zeros((design.matrix.shape[1], fixed.shape[1]))
        self.targets[: design.fixed_count] = fixed
        self._unseen: dict[int, Floats] = {}  # by term: the part of the raters' effects that has no judgement
        for place, (term, span) in enumerate(zip(design.terms, design.spans, strict=True)):
            if fixed_raters is not None and term.factor == SUBJECT:
                raters = len(np.unique(term.units[fixed_raters]))
                by_group = indicators(term.grouping).T @ cells / raters
                seen = by_group[term.grouping[term.cells[term.examples]]] * fixed_raters[term.examples, None]
                self.targets[span] = seen
                self._unseen[place] = raters * by_group.T @ by_group - seen.T @ seen
        self.values: Floats = fit.effects @ self.targets

    @cached_property
    @one_thread()
    def _parts(self) -> Floats:
        """Return the covariance of the means' errors per unit of each variance: (variances, means, means)."""
        design, solved = self.fit.design, self.fit.equations.solve(self.targets, 1e-4)
        loadings = design.products @ solved
        errors = loadings - self.targets
        terms = [
            errors[span].T @ errors[span] + self._unseen.get(n, 0) for n, span in enumerate(design.spans)
        ]
        return np.array([*terms, solved.T @ loadings])

    def variance_parts(self, weights: Floats) -> Floats:
        """Split the variance of a weighted sum of the means among the terms and the noise."""
        parts = np.maximum(self._parts @ weights @ weights, 0) * self.fit.variances
        return parts * (not self.fit.is_unanimous)

    def sampling(self, parts: Floats, among: Degrees) -> Sampling | None:
        """Return the degrees of freedom of a variance with these parts, or None if it is not identified."""
        subjects = np.inf if self._has_fixed_raters else among.subjects
        degrees, limit = self._satterthwaite(parts), max_degrees(min(subjects, among.items))
        if degrees < FEWEST_DEGREES or not limit:
            return None
        of_items = sum(parts[n] for n, term in enumerate(self.fit.design.terms) if term.factor == ITEM)
        return Sampling(min(max(degrees, 1), limit), subjects, of_items / (parts.sum() or 1))

    @cached_property
    def _log_variance_covariance(self) -> Floats:
        """Return the covariance of the estimated variances' logarithms, huge for any not identified."""
        estimated = self.fit.estimated
        variances = self.fit.variances[estimated]
        information = self.fit.information[np.ix_(estimated, estimated)] * np.outer(variances, variances)
        eigenvalues, eigenvectors = np.linalg.eigh(information)
        return eigenvectors / np.maximum(eigenvalues, 1e-12) @ eigenvectors.T

    def _satterthwaite(self, parts: Floats) -> float:
        """Return Satterthwaite's degrees of freedom for the sum of these parts of a variance."""
        estimated = parts[self.fit.estimated]
        if estimated.sum() <= 1e-6 * parts.sum():
            return np.inf
        return float(2 * parts.sum() ** 2 / (estimated @ self._log_variance_covariance @ estimated))
