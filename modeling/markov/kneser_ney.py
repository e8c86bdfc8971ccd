"""Interpolated Kneser-Ney smoothing, over arrays of ids."""

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Logs = NDArray[np.float64]
DISCOUNT = 0.75


class KneserNey:
    """A context is its `order - 1` ids as the digits of one number, in base `vocabulary`."""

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
        """`base` is each target's log probability before anything is counted."""
        logs = base
        for length, (known, totals, kinds, grams, counts) in enumerate(reversed(self._levels)):
            places, is_known = _looked_up(known, contexts % self._vocabulary**length)
            at, is_seen = _looked_up(grams, places * self._vocabulary + targets)
            own = np.where(is_seen, np.log(counts[at] - DISCOUNT), -np.inf)
            mixed = np.logaddexp(own, np.log(DISCOUNT * kinds[places]) + logs) - np.log(totals[places])
            logs = np.where(is_known, mixed, logs)
        return logs


def _looked_up(keys: Ids, asked: Ids) -> tuple[Ids, NDArray[np.bool_]]:
    places = keys.searchsorted(asked).clip(max=len(keys) - 1)
    return places, keys[places] == asked
