"""Accuracy and its uncertainty. An author's texts are alike, so authors are the unit that is resampled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from modeling.classifiers.scores import Floats, Integers

RESAMPLES = 2000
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


def accuracy_and_f1(truth: Integers, predicted: Integers, authors: Integers) -> tuple[Estimate, Estimate]:
    """Macro-F1 is over the classes that occur or are predicted. `authors` are numbered from 0."""
    classes, count = int(max(truth.max(), predicted.max())) + 1, int(authors.max()) + 1

    def tally(labels: Integers, weights: Floats | None = None) -> Floats:
        return np.bincount(authors * classes + labels, weights, count * classes).reshape(count, -1) * 1.0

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
    ends = np.quantile(np.vstack([both(totals) for totals in _resampled(by_author)]), [0.025, 0.975], axis=0)
    return Estimate(accuracy, *ends[:, 0].tolist()), Estimate(f1, *ends[:, 1].tolist())


def paired_test(first: Floats, second: Floats, authors: Integers) -> tuple[Estimate, float]:
    """The difference in accuracy and its two-sided p, given for each text whether each method was right.

    The p is exact: it is the chance of as large a difference if each author's results could be swapped
    between the methods. With one text to an author, that is McNemar's exact test.
    """
    gaps, sizes = np.bincount(authors, first.astype(float) - second), np.bincount(authors)
    chances = np.ones(1)  # of each total of the gaps that keep a plus sign
    for gap in np.abs(gaps[gaps != 0]).astype(int):
        chances = (np.pad(chances, (0, gap)) + np.pad(chances, (gap, 0))) / 2
    totals = 2 * np.arange(len(chances)) - (len(chances) - 1)
    p = min(1.0, float(chances[np.abs(totals) >= abs(gaps.sum())].sum()))
    difference = float(gaps.sum() / sizes.sum())
    if len(sizes) < 2:
        return Estimate(difference), p
    drawn = np.vstack(list(_resampled(np.stack([gaps, sizes], axis=1))))
    return Estimate(difference, *np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975]).tolist()), p


def holm(ps: Sequence[float]) -> list[float]:
    order = np.argsort(ps)
    adjusted = np.empty(len(ps))
    adjusted[order] = np.maximum.accumulate(np.asarray(ps)[order] * np.arange(len(ps), 0, -1))
    return np.minimum(adjusted, 1).tolist()
