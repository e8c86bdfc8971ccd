"""This module fits the Plackett-Luce model, with Breslow's rule for ties.

A ranking is a series of choices: each text is chosen from those that are not ranked above it.
"""

import numpy as np
import scipy

from annotation.stats.arrays import Floats, interaction
from annotation.stats.estimates import LeftOut

TOLERANCE = 1e-10
MAX_STEPS = 200


def plackett_luce(ranks: Floats, *, halve_ties: bool = False) -> tuple[Floats, Floats, Floats]:
    """Fit the model to (rankings, systems) ranks, which are NaN where a system was not ranked.

    For pairs, `halve_ties` makes a tie half a win for each, as is usual with Bradley-Terry.
    Returns the log-strengths, whose mean is 0; each ranking's influence on them; and their variances if the
    rankings were independent.
    """
    pattern = interaction(*np.nan_to_num(2 * ranks).astype(np.intp).T)
    _, examples, counts = np.unique(pattern, return_index=True, return_counts=True)
    ranks, size = ranks[examples], ranks.shape[1]
    weights = np.where(halve_ties & (np.nanmin(ranks, 1) == np.nanmax(ranks, 1)), 0.5, 1)
    counts = counts * weights
    candidates = ranks[:, None, :] >= ranks[:, :, None]  # (patterns, chosen, candidates)
    if scipy.sparse.csgraph.connected_components(candidates.any(0), connection="strong")[0] > 1:
        raise LeftOut("some systems were never ranked above the others, so the strengths have no bound")
    shown, strengths = ~np.isnan(ranks), np.zeros(size)
    for _ in range(MAX_STEPS):  # Newton's method
        chances: Floats = np.exp(strengths) * candidates
        chances /= np.where(shown, chances.sum(2), 1)[:, :, None]
        gradients = shown - chances.sum(1)
        weighted = (chances * np.sqrt(counts)[:, None, None]).reshape(-1, size)
        # Adding to every strength changes nothing. The constant makes the Hessian invertible.
        inverse = np.linalg.inv(np.diag(counts @ chances.sum(1)) - weighted.T @ weighted + 1)
        step = inverse @ (counts @ gradients)
        if abs(step).max() < TOLERANCE:
            influence = (len(pattern) * weights[:, None] * gradients @ inverse)[pattern]
            return strengths, influence, inverse.diagonal() - 1 / size**2
        strengths += step / max(1, abs(step).max())
    raise LeftOut("the model did not converge")
