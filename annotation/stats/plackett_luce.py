"""The Plackett-Luce model, with Breslow's rule for ties.

A ranking is a series of choices: each text is chosen from those that are not ranked above it.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components

from annotation.stats.clustered import Floats, combined
from annotation.stats.measures import LeftOut

TOLERANCE = 1e-10
MOST_STEPS = 200


def plackett_luce(ranks: Floats, *, halve_ties: bool = False) -> tuple[Floats, Floats, Floats]:
    """From (rankings, systems) ranks, NaN where a system was not ranked.

    For pairs, `halve_ties` makes a tie half a win for each, as is usual with Bradley-Terry.
    Returns the log-strengths, whose mean is 0; each ranking's influence on them; and their variances if the
    rankings were independent.
    """
    pattern = combined(*np.nan_to_num(2 * ranks).astype(np.intp).T)
    _, examples, times = np.unique(pattern, return_index=True, return_counts=True)
    ranks, size = ranks[examples], ranks.shape[1]
    worth = np.where(halve_ties & (np.nanmin(ranks, 1) == np.nanmax(ranks, 1)), 0.5, 1)
    times = times * worth
    among = ranks[:, None, :] >= ranks[:, :, None]  # (patterns, chosen, candidates)
    if connected_components(among.any(0), connection="strong")[0] > 1:
        raise LeftOut("some systems were never ranked above the others, so the strengths have no bound")
    shown, strengths = ~np.isnan(ranks), np.zeros(size)
    for _ in range(MOST_STEPS):  # Newton's
        chances: Floats = np.exp(strengths) * among
        chances /= np.where(shown, chances.sum(2), 1)[:, :, None]
        slopes = shown - chances.sum(1)
        weighted = (chances * np.sqrt(times)[:, None, None]).reshape(-1, size)
        # Adding to every strength changes nothing. The constant makes the curvature invertible.
        inverse = np.linalg.inv(np.diag(times @ chances.sum(1)) - weighted.T @ weighted + 1)
        step = inverse @ (times @ slopes)
        if abs(step).max() < TOLERANCE:
            influence = (len(pattern) * worth[:, None] * slopes @ inverse)[pattern]
            return strengths, influence, inverse.diagonal() - 1 / size**2
        strengths += step / max(1, abs(step).max())
    raise LeftOut("the model did not converge")
