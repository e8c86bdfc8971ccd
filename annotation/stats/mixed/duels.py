"""This module treats trials as duels of each two of their texts, under the Bradley-Terry model."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import scipy

from annotation.stats.arrays import Floats, Integers, Sparse, factorize

MISFIT_P = 0.01


def win_probabilities(strengths: Floats) -> Floats:
    """Return the chance that each text beats each other, as (n, texts, texts), from (n, texts) strengths."""
    return scipy.special.expit(strengths[:, :, None] - strengths[:, None, :])


def _duel_weight(texts: Integers | int) -> Floats | float:
    """Return how many independent duels each duel of a ranking is worth, as they depend on each other."""
    return 3 / (texts + 1)


class Duels:
    """Duels are the paired comparisons within trials.

    Each trial has two or more texts, and the lower rank wins.

    The methods take `strengths` with one value for each judgement.
    """

    def __init__(self, trials: Integers, systems: Integers, ranks: Floats) -> None:
        self.trials, self._systems = factorize(trials), systems
        order, sizes = np.argsort(self.trials, kind="stable"), np.bincount(self.trials)
        # For each size of trial: its judgements as (trials, size), and their duels as (trials, size, size).
        self._rows = [order[sizes[self.trials[order]] == size].reshape(-1, size) for size in np.unique(sizes)]
        self._won = [(np.sign(ranks[rows][:, None] - ranks[rows][:, :, None]) + 1) / 2 for rows in self._rows]

    def linearised(self, strengths: Floats) -> tuple[Floats, Sparse]:
        """Return the working scores and their weights, whose least squares improve the strengths."""
        scores, entries = np.zeros(len(strengths)), []
        for rows, won in zip(self._rows, self._won, strict=True):
            size, expected = rows.shape[1], win_probabilities(strengths[rows])
            variances = np.maximum(expected * (1 - expected), 1e-6)
            information = variances.sum(2)[:, :, None] * np.eye(size) - variances
            # Adding to all of a trial's scores changes nothing, so the constant only makes it solvable.
            steps = np.linalg.solve(information + 1, (won - expected).sum(2)[:, :, None])[:, :, 0]
            scores[rows] = strengths[rows] + steps
            parts = np.broadcast_arrays(_duel_weight(size) * information, rows[:, :, None], rows[:, None])
            entries.append([part.ravel() for part in parts])
        weights, row_indices, column_indices = map(np.concatenate, zip(*entries, strict=True))
        return scores, scipy.sparse.csr_array((weights, (row_indices, column_indices)))

    def expected_win_rates(self, strengths: Floats) -> Floats:
        """Return the share of its own duels that each text is expected to win."""
        rates = np.zeros(len(strengths))
        for rows in self._rows:
            rates[rows] = (win_probabilities(strengths[rows]).sum(2) - 0.5) / (rows.shape[1] - 1)
        return rates

    def _by_pair(self, values: Iterable[Floats]) -> Floats:
        """Sum a value of each duel for each two systems."""
        size = self._systems.max() + 1
        totals = np.zeros(size**2)
        for rows, duels in zip(self._rows, values, strict=True):
            pairs = self._systems[rows][:, :, None] * size + self._systems[rows][:, None]
            totals += np.bincount(pairs.ravel(), duels.ravel(), size**2)
        return totals.reshape(size, size) * (1 - np.eye(size))

    @cached_property
    def meetings(self) -> Floats:
        """Count how often each two systems were in one trial."""
        return self._by_pair(map(np.ones_like, self._won))

    @cached_property
    def decisive_share(self) -> float:
        """Return the share of duels that were no tie."""
        return sum(int((won == 1).sum()) for won in self._won) / (self.meetings.sum() / 2)

    @cached_property
    def effective_sizes(self) -> Floats:
        """Return, for each system, how many independent duels its duels are worth."""
        sizes = np.bincount(self.trials)[self.trials]
        return np.bincount(self._systems, _duel_weight(sizes) * (sizes - 1)).astype(float)

    def rejects(self, strengths: Floats, fitted: int) -> bool:
        """Say whether the pairs' own results reject these strengths, of which so many were `fitted`.

        This is Pearson's chi-square test, made cautious for pairs that met seldom or had few upsets.
        """
        met = self.meetings > 0
        if (degrees := met.sum() // 2 - fitted) < 1:
            return False
        expected = [win_probabilities(strengths[rows]) for rows in self._rows]
        wins = self._by_pair(self._won)[met]
        gaps = np.maximum(abs(wins - self._by_pair(expected)[met]) - 0.5, 0)
        binomial = self._by_pair(chance * (1 - chance) for chance in expected)[met]
        variances = np.maximum(binomial, wins * (1 - wins / self.meetings[met]))
        statistic = (gaps**2 / np.maximum(variances, 0.05)).sum() / 2
        return bool(scipy.special.chdtrc(degrees, statistic) < MISFIT_P)
