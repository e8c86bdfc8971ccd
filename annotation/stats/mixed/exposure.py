"""This module checks that who judged a system, and on which items, is unrelated to how high they score.

A random effect is assumed to be drawn alike for all systems. If lenient subjects or easy items go to one
system, the model removes most of that, but not all. Giving it each subject's and item's mix of systems as a
covariate removes the rest (Mundlak, 1978), and the change that this makes is itself a test (Hausman, 1978).
"""

import numpy as np

from annotation.stats.arrays import Floats, factorize, indicators
from annotation.stats.estimates import MAX_COMPARED
from annotation.stats.mixed.layout import Layout
from annotation.stats.mixed.reml import Fit


class Exposure:
    """Exposure is the change in a fit from allowing for subjects' and items' mixes of systems.

    The variances stay the same.
    """

    def __init__(self, fit: Fit, layout: Layout) -> None:
        mixes = _mixes(layout)
        self._effects = fit.equations.solve(fit.design.weighted.T @ mixes, 1e-2)
        information = fit.products(mixes - fit.design.matrix @ self._effects, self._effects)
        # Where each subject or item has one system only, its mix says nothing that the systems don't.
        eigenvalues, eigenvectors = np.linalg.eigh(information * fit.variances.sum())
        kept = eigenvalues > 1e-3
        identified = eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])
        self._covariance = identified @ identified.T * fit.variances.sum()
        self._slopes = self._covariance @ (mixes.T @ fit.residuals) / fit.variances[-1]

    def changes(self, targets: Floats) -> tuple[Floats, Floats]:
        """Return the change in each of the (columns, means) targets, and the covariance of the changes."""
        loadings = targets.T @ self._effects
        return -loadings @ self._slopes, loadings @ self._covariance @ loadings.T


def _mixes(layout: Layout) -> Floats:
    """Return, for each judgement, the systems' shares among its subject's judgements and among its item's."""
    mixes = [np.zeros((len(layout.systems), 0))]
    for units in map(factorize, (layout.subjects, layout.items)):
        counts = (indicators(units).T @ indicators(layout.systems)).toarray()
        shares = counts / counts.sum(1, keepdims=True)
        shares -= shares.mean(0)  # so that a mean stays that of the average subject and item
        if layout.shape[0] <= MAX_COMPARED and abs(shares).max() > 1e-9:
            mixes.append(shares[units])
    return np.hstack(mixes)
