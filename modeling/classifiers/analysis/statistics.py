"""Accuracy and its uncertainty. An author's texts are alike, so authors are resampled, with their copies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from modeling.classifiers.methods.scores import Floats, Integers, equal_class_weights

RESAMPLES = 2000
SWAPS = 9999
FEW_AUTHORS = 20
CELLS = 2_000_000  # of resampling weights held at once


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None  # a 95% interval, which one author can't give
    high: float | None = None


def confusion(truth: Integers, predicted: Integers, classes: int) -> Integers:
    """True classes down, predicted across."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def _resampled(by_author: Floats) -> Iterator[Floats]:
    """Column totals, with the rows drawn with replacement."""
    rng, authors = np.random.default_rng(0), len(by_author)
    for batch in np.array_split(range(RESAMPLES), 1 + RESAMPLES * authors // CELLS):
        weights = [np.bincount(rng.integers(authors, size=authors), minlength=authors) for _ in batch]
        yield np.array(weights, float) @ by_author


def _ends(drawn: Floats, authors: int) -> Floats:
    """Return the ends of a 95% interval from the resamples' values.

    Few authors' resamples vary too little, so their percentiles are expanded to match Student's t.
    """
    from scipy.stats import norm, t  # takes a second to import

    tail = 0.025
    if authors < FEW_AUTHORS:
        tail = norm.cdf(np.sqrt(authors / (authors - 1)) * t.ppf(tail, authors - 1))
    return np.quantile(drawn, [tail, 1 - tail], axis=0)


def _tally(authors: Integers, classes: int, labels: Integers, weights: Floats | None = None) -> Floats:
    """Sum the texts' weights, with a row for each author and a column for each class."""
    count = int(authors.max()) + 1
    return np.bincount(authors * classes + labels, weights, count * classes).reshape(count, -1) * 1.0


def _mean_over_classes(values: Floats, truth: Integers, authors: Integers) -> Estimate:
    """Average the texts' values within each class that occurs, and then over those classes."""
    classes = int(truth.max()) + 1

    def mean(totals: Floats) -> Floats:
        sums, sizes = totals[:, :classes], totals[:, classes:]
        return (sums / np.maximum(sizes, 1)).sum(1) / (sizes > 0).sum(1)

    by_author = np.hstack([_tally(authors, classes, truth, values), _tally(authors, classes, truth)])
    value = float(mean(by_author.sum(0, keepdims=True))[0])
    if len(by_author) < 2:
        return Estimate(value)
    drawn = np.concatenate([mean(totals) for totals in _resampled(by_author)])
    return Estimate(value, *_ends(drawn, len(by_author)).tolist())


def balanced_accuracy(truth: Integers, predicted: Integers, authors: Integers) -> Estimate:
    """Return the mean recall of the classes that occur, with its interval."""
    found = _mean_over_classes(1.0 * (truth == predicted), truth, authors)
    if found.low is None or found.value not in (0, 1):
        return found
    # Every resample would agree. The exact interval is for as many authors as their weights are worth.
    shares = np.bincount(authors, equal_class_weights(truth)) / len(truth)
    edge = 0.025 ** float(shares @ shares)
    return Estimate(found.value, *((edge, 1.0) if found.value else (0.0, 1 - edge)))


def accuracy_and_f1(truth: Integers, predicted: Integers, authors: Integers) -> tuple[Estimate, Estimate]:
    """Macro-F1 is over the classes that occur or are predicted. `authors` are numbered from 0."""
    classes, count = int(max(truth.max(), predicted.max())) + 1, int(authors.max()) + 1
    tally = partial(_tally, authors, classes)

    def both(totals: Floats) -> Floats:
        right, involved = totals[:, :classes], totals[:, classes:]
        f1 = (2 * right / np.maximum(involved, 1)).sum(1) / (involved > 0).sum(1)
        return np.stack([2 * right.sum(1) / involved.sum(1), f1], axis=1)

    # For each class: the texts that are right, and then those that are of it or are said to be.
    by_author = np.hstack([tally(truth, 1.0 * (truth == predicted)), tally(truth) + tally(predicted)])
    accuracy, f1 = both(by_author.sum(0, keepdims=True))[0].tolist()
    if count < 2:
        return Estimate(accuracy), Estimate(f1)
    if accuracy in (0, 1):  # every resample would agree, so the interval is the exact one for so many authors
        edge = 0.025 ** (1 / count)
        return Estimate(accuracy, *((edge, 1.0) if accuracy else (0.0, 1 - edge))), Estimate(f1)
    ends = _ends(np.vstack([both(totals) for totals in _resampled(by_author)]), count)
    return Estimate(accuracy, *ends[:, 0].tolist()), Estimate(f1, *ends[:, 1].tolist())


def paired_test(first: Floats, second: Floats, authors: Integers) -> tuple[Estimate, float]:
    """The difference in accuracy and its two-sided p, given for each text whether each method was right.

    The p is exact: it is the chance of as large a difference if each author's results could be swapped
    between the methods. With one text to an author, that is McNemar's exact test.
    """
    gaps, sizes = np.bincount(authors, first.astype(float) - second), np.bincount(authors)
    difference, p = float(gaps.sum() / sizes.sum()), _exact_p(gaps)
    if len(sizes) < 2:
        return Estimate(difference), p
    drawn = np.vstack(list(_resampled(np.stack([gaps, sizes], axis=1))))
    return Estimate(difference, *_ends(drawn[:, 0] / drawn[:, 1], len(sizes)).tolist()), p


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
    chances = np.ones(1)  # of each total of the gaps that keep a plus sign
    for gap in np.abs(gaps[gaps != 0]).astype(int):
        chances = (np.pad(chances, (0, gap)) + np.pad(chances, (gap, 0))) / 2
    totals = 2 * np.arange(len(chances)) - (len(chances) - 1)
    return min(1.0, float(chances[np.abs(totals) >= abs(gaps.sum())].sum()))


def holm(ps: Sequence[float]) -> list[float]:
    order = np.argsort(ps)
    adjusted = np.empty(len(ps))
    adjusted[order] = np.maximum.accumulate(np.asarray(ps)[order] * np.arange(len(ps), 0, -1))
    return np.minimum(adjusted, 1).tolist()
