"""This module computes accuracy, its bootstrap intervals and paired tests.

An author's texts are alike, so whole authors are resampled, together with those who share a copied text.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy  # loads each part on first use, so commands start quickly

from modeling.classifiers.methods.scores import Floats, Integers, equal_class_weights

RESAMPLES = 2000
SWAPS = 9999
FEW_AUTHORS = 20
CELLS = 2_000_000  # of resampling weights held at once


@dataclass(frozen=True)
class Estimate:
    """This is a point estimate, with its 95% interval."""

    value: float
    low: float | None = None  # one author gives no interval
    high: float | None = None


def confusion(truth: Integers, predicted: Integers, classes: int) -> Integers:
    """Return the confusion matrix, with a row for each true class and a column for each predicted one."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def _bootstrap(by_author: Floats, statistics: Callable[[Floats], list[Floats]]) -> list[Estimate]:
    """Estimate some statistics of the columns' totals, with percentile intervals from resampling the rows.

    Few authors' resamples vary too little, so their percentiles are expanded to match Student's t.
    """
    values, authors = np.array(statistics(by_author.sum(0, keepdims=True))), len(by_author)
    if authors < 2:
        return [Estimate(*value) for value in values.tolist()]
    rng, drawn, tail = np.random.default_rng(0), [], 0.025
    for batch in np.array_split(range(RESAMPLES), 1 + RESAMPLES * authors // CELLS):
        weights = [np.bincount(rng.integers(authors, size=authors), minlength=authors) for _ in batch]
        drawn.append(statistics(np.array(weights, float) @ by_author))
    if authors < FEW_AUTHORS:
        tail = scipy.special.ndtr(np.sqrt(authors / (authors - 1)) * scipy.special.stdtrit(authors - 1, tail))
    ends = np.quantile(np.hstack(drawn), [tail, 1 - tail], axis=1).T
    return [Estimate(*row) for row in np.hstack([values, ends]).tolist()]


def _unanimous(value: float, reciprocal_size: float) -> Estimate:
    """Give a share of 0 or 1 the exact binomial interval, as every resample would agree with it."""
    edge = 0.025**reciprocal_size
    return Estimate(value, edge, 1.0) if value else Estimate(value, 0.0, 1 - edge)


def _tally(authors: Integers, classes: int, labels: Integers, weights: Floats | None = None) -> Floats:
    """Sum the texts' weights, with a row for each author and a column for each class."""
    count = int(authors.max()) + 1
    return np.bincount(authors * classes + labels, weights, count * classes).reshape(count, -1) * 1.0


def _mean_over_classes(values: Floats, truth: Integers, authors: Integers) -> Estimate:
    """Average the texts' values within each class that occurs, and then over those classes."""
    classes = int(truth.max()) + 1

    def mean(totals: Floats) -> list[Floats]:
        sums, sizes = np.hsplit(totals, 2)
        return [(sums / np.maximum(sizes, 1)).sum(1) / (sizes > 0).sum(1)]

    by_author = np.hstack([_tally(authors, classes, truth, values), _tally(authors, classes, truth)])
    return _bootstrap(by_author, mean)[0]


def balanced_accuracy(truth: Integers, predicted: Integers, authors: Integers) -> Estimate:
    """Return the mean recall of the classes that occur, with its interval."""
    recall = _mean_over_classes(1.0 * (truth == predicted), truth, authors)
    if recall.low is None or recall.value not in (0, 1):
        return recall
    shares = np.bincount(authors, equal_class_weights(truth)) / len(truth)
    return _unanimous(recall.value, float(shares @ shares))  # for the effective number of authors


def accuracy_and_f1(truth: Integers, predicted: Integers, authors: Integers) -> tuple[Estimate, Estimate]:
    """Return the accuracy, and the macro-F1 over the classes that occur or are predicted.

    `authors` has the number of each text's author, from 0.
    """
    tally = partial(_tally, authors, int(max(truth.max(), predicted.max())) + 1)

    def both(totals: Floats) -> list[Floats]:
        right, involved = np.hsplit(totals, 2)
        f1 = (2 * right / np.maximum(involved, 1)).sum(1) / (involved > 0).sum(1)
        return [2 * right.sum(1) / involved.sum(1), f1]

    # For each class: the texts that are right, and then those that are of it or are predicted to be.
    by_author = np.hstack([tally(truth, 1.0 * (truth == predicted)), tally(truth) + tally(predicted)])
    accuracy, f1 = _bootstrap(by_author, both)
    if accuracy.low is None or accuracy.value not in (0, 1):
        return accuracy, f1
    return _unanimous(accuracy.value, 1 / len(by_author)), Estimate(f1.value)


def paired_test(first: Floats, second: Floats, authors: Integers) -> tuple[Estimate, float]:
    """Return the difference in accuracy and its two-sided p, from whether each method got each text right.

    The p is exact: it is the chance of as large a difference if each author's results could be swapped
    between the methods. With one text to an author, that is McNemar's exact test.
    """
    gaps, sizes = np.bincount(authors, first.astype(float) - second), np.bincount(authors)
    [difference] = _bootstrap(np.column_stack([gaps, sizes]), lambda totals: [np.divide(*totals.T)])
    return difference, _exact_p(gaps)


def balanced_paired_test(
    first: Floats, second: Floats, truth: Integers, authors: Integers
) -> tuple[Estimate, float]:
    """Return what `paired_test` does, for balanced accuracy. With unequal classes, the swaps are sampled."""
    weights, differences = equal_class_weights(truth), first.astype(float) - second
    difference = _mean_over_classes(differences, truth, authors)
    if np.ptp(weights) == 0:
        return difference, _exact_p(np.bincount(authors, differences))
    gaps, rng = np.bincount(authors, weights * differences), np.random.default_rng(0)
    gaps = gaps[gaps != 0]
    as_large = sum(
        abs(gaps @ (2.0 * rng.integers(2, size=len(gaps)) - 1)) >= abs(gaps.sum()) - 1e-9
        for _ in range(SWAPS)
    )
    return difference, float(as_large + 1) / (SWAPS + 1)


def _exact_p(gaps: Floats | Integers) -> float:
    """Return the two-sided p of the permutation test that flips the sign of each whole-numbered gap."""
    chances = np.ones(1)  # of each total of the gaps that keep a plus sign
    for gap in np.abs(gaps[gaps != 0]).astype(int):
        chances = (np.pad(chances, (0, gap)) + np.pad(chances, (gap, 0))) / 2
    totals = 2 * np.arange(len(chances)) - (len(chances) - 1)
    return min(1.0, float(chances[np.abs(totals) >= abs(gaps.sum())].sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return p-values after Holm's step-down correction, in the order in which they were given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1).tolist()
