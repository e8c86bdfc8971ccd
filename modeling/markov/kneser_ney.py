"""This module computes interpolated Kneser-Ney smoothing over arrays of ids."""

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Logs = NDArray[np.float64]
DISCOUNT = 0.75


class KneserNey:
    """This n-gram model is smoothed by interpolated Kneser-Ney.

    A context is given as one number, whose digits in base `vocabulary` are its `order - 1` ids.
    """

    def __init__(self, contexts: Ids, targets: Ids, order: int, vocabulary: int) -> None:
        self._vocabulary, self._levels = vocabulary, []
        for length in reversed(range(order)):
            known, places, totals = np.unique(
                contexts % vocabulary**length, return_inverse=True, return_counts=True
            )
            grams, counts = np.unique(places * vocabulary + targets, return_counts=True)
            places, targets = np.divmod(grams, vocabulary)
            self._levels.append((known, totals, np.bincount(places), grams, counts))
            contexts = known[places]  # a shorter context counts the longer ones that a word was seen after

    def log_probabilities(self, contexts: Ids, targets: Ids, base: Logs) -> Logs:
        """Return the log probability of each target after its context.

        `base` is each target's log probability under the distribution that the lowest order backs off to.
        """
        logs = base
        for length, (known, totals, distinct, grams, counts) in enumerate(reversed(self._levels)):
            places, is_known = _look_up(known, contexts % self._vocabulary**length)
            gram_places, is_seen = _look_up(grams, places * self._vocabulary + targets)
            discounted = np.where(is_seen, np.log(counts[gram_places] - DISCOUNT), -np.inf)
            mixed = np.logaddexp(discounted, np.log(DISCOUNT * distinct[places]) + logs) - np.log(
                totals[places]
            )
            logs = np.where(is_known, mixed, logs)
        return logs


def _look_up(keys: Ids, wanted: Ids) -> tuple[Ids, NDArray[np.bool_]]:
    """Return where each wanted key stands among the sorted keys, and whether it is really there."""
    places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
    return places, keys[places] == wanted
