"""An experiment's tables. Figures in them are percentages."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from modeling.classifiers.analysis.outcomes import MAJORITY, Comparison, Outcome, Results
from modeling.classifiers.analysis.predictions import predictions_table
from modeling.classifiers.analysis.published import (
    CAVEATS,
    CREDIT,
    papers_setting,
    published_in,
    published_table,
)
from modeling.classifiers.analysis.statistics import (
    RESAMPLES,
    SWAPS,
    Estimate,
    accuracy_and_f1,
    balanced_accuracy,
    balanced_paired_test,
    confusion,
    holm,
    paired_test,
)
from modeling.classifiers.data.texts import DEV
from modeling.classifiers.methods.scores import Integers
from workspace.core.phrasing import pairs, percent
from workspace.tables.table import Column, Table, Value, columns

LENGTH_BANDS = 4


def _percents(estimate: Estimate) -> list[Value]:
    return [
        None if share is None else percent(share) for share in (estimate.value, estimate.low, estimate.high)
    ]


def _with_interval(name: str) -> list[Column]:
    return [Column("%", name), Column("low", name), Column("high", name)]


def accuracy_table(results: Results) -> Table:
    """The paper's Table 1."""
    rows: list[list[Value]] = []
    for one in results.comparisons:
        for title, predicted in one.predicted.items():
            accuracy, f1 = accuracy_and_f1(one.truth, predicted, one.authors)
            balanced = balanced_accuracy(one.truth, predicted, one.authors)
            sizes = [len(one.texts), len({text.writer for text in one.texts})]
            rows.append(
                [title, one.folds, *sizes, *_percents(accuracy), *_percents(f1), *_percents(balanced)]
            )
    notes = [
        f"{results.described}. Chance is {percent(1 / len(results.classes))}%.",
        "Balanced accuracy is the mean of the classes' recalls, so every class counts the same.",
        f"Low and high bound a 95% interval, from {RESAMPLES:,} resamples of the test texts' authors.",
        *(_settings_note(results, outcome) for outcome in results.outcomes),
    ]
    if setting := papers_setting(results):
        for method, figure in published_in(setting).items():
            rows.append([f"{method} (published)", setting, None, None, figure, *[None] * 8])
        notes.append(f"{CREDIT} {CAVEATS[setting]}")
    heads = [
        *columns("method", "tested on", "texts", "authors"),
        *_with_interval("accuracy"),
        *_with_interval("macro-F1"),
        *_with_interval("balanced accuracy"),
    ]
    return Table(f"{results.name}: accuracy and macro-F1", heads, rows, notes)


def _settings_note(results: Results, outcome: Outcome) -> str:
    if all(isinstance(value, dict) for value in outcome.settings.values()):
        return f"{outcome.title}: of {' and '.join(outcome.settings)}."
    chosen = "epochs" in outcome.settings and any(text.split == DEV for text in results.texts)
    epoch = f" The dev part chose epoch {outcome.folds[1].epochs[0]}." if chosen else ""
    return f"{outcome.title}: {pairs(outcome.settings)}.{epoch}"


def differences_table(results: Results) -> Table:
    rows: list[list[Value]] = []
    for one in results.comparisons:
        right = {title: predicted == one.truth for title, predicted in one.predicted.items()}
        titles = sorted(right, key=lambda title: -right[title].sum())
        compared = list(combinations(titles, 2))
        plain = _tested([paired_test(right[a], right[b], one.authors) for a, b in compared])
        balanced = _tested(
            [balanced_paired_test(right[a], right[b], one.truth, one.authors) for a, b in compared]
        )
        rows += [[*names, one.folds, *a, *b] for names, a, b in zip(compared, plain, balanced, strict=True)]
    heads = [
        *columns("method", "against", "tested on"),
        *_with_interval("difference"),
        *columns("p", "p Holm"),
        *_with_interval("balanced difference"),
        *(Column(name, "balanced difference") for name in ("p", "p Holm")),
    ]
    notes = [
        "Differences in accuracy, in points, with 95% intervals. The test is exact and paired: it swaps each "
        "author's results between the two methods. Holm's correction is over the pairs on the same texts.",
        f"The balanced difference is in balanced accuracy. With unequal classes, p is of {SWAPS:,} swaps.",
    ]
    return Table(f"{results.name}: differences between methods", heads, rows, notes)


def _tested(tests: Sequence[tuple[Estimate, float]]) -> list[list[Value]]:
    """Return the cells of each difference: its interval, its p, and that p after Holm's correction."""
    return [
        [*_percents(difference), float(f"{p:.3g}"), float(f"{corrected:.3g}")]
        for (difference, p), corrected in zip(tests, holm([p for _, p in tests]), strict=True)
    ]


def _methods(results: Results) -> Iterator[tuple[Comparison, str, Integers]]:
    for one in results.comparisons:
        yield from (
            (one, title, predicted) for title, predicted in one.predicted.items() if title != MAJORITY
        )


def class_table(results: Results) -> Table:
    rows: list[list[Value]] = []
    for one, title, predicted in _methods(results):
        counts = confusion(one.truth, predicted, len(results.classes))
        for label, right, true, said in zip(
            results.classes, counts.diagonal(), counts.sum(1), counts.sum(0), strict=True
        ):
            shares = [(right, true), (right, said), (2 * right, true + said)]
            rows.append(
                [title, one.folds, label, int(true), *(percent(a / b) if b else None for a, b in shares)]
            )
    heads = columns("method", "tested on", "class", "texts", "recall", "precision", "F1")
    return Table(
        f"{results.name}: results by class (%)", heads, rows, ["Recall is the accuracy on a class's texts."]
    )


def confusion_table(results: Results) -> Table:
    rows: list[list[Value]] = [
        [title, one.folds, label, *counts]
        for one, title, predicted in _methods(results)
        for label, counts in zip(
            results.classes, confusion(one.truth, predicted, len(results.classes)).tolist(), strict=True
        )
    ]
    heads = [
        *columns("method", "tested on", "class"),
        *(Column(label, "predicted") for label in results.classes),
    ]
    return Table(f"{results.name}: texts by true and predicted class", heads, rows)


def _length_bands(one: Comparison) -> dict[str, Sequence[int]]:
    """Quarters of the tested texts, or fewer where many have one length."""
    words = np.array([text.words for text in one.texts])
    tops = np.unique(np.quantile(words, np.arange(1, LENGTH_BANDS + 1) / LENGTH_BANDS, method="lower"))
    bands = (np.flatnonzero(np.searchsorted(tops, words) == band) for band in range(len(tops)))
    return {f"{words[band].min()} to {words[band].max()} words": band.tolist() for band in bands}


def _groups(by: str, one: Comparison) -> dict[str, Sequence[int]]:
    if by == "length":
        return _length_bands(one)
    groups: dict[str, list[int]] = {}
    for place, text in enumerate(one.texts):
        groups.setdefault(getattr(text, by), []).append(place)
    levels = {"low": 1, "medium": 2, "high": 3}
    order = sorted(groups, key=lambda name: (not name, levels.get(name.lower(), 0), name))
    return {name or "not given": groups[name] for name in order}


def breakdown_table(by: str, results: Results) -> Table:
    """By "length", "prompt" or "proficiency"."""
    titles = [outcome.title for outcome in results.outcomes]
    given = by == "length" or any(getattr(text, by) for text in results.texts)
    rows: list[list[Value]] = []
    for one in results.comparisons if given else []:
        right = {title: predicted == one.truth for title, predicted in one.predicted.items()}
        for name, places in _groups(by, one).items():
            shares = [percent(right[title][places].mean()) if title in right else None for title in titles]
            rows.append([name, one.folds, len(places), *shares])
    notes = [] if given else [f"The texts have no {by}."]
    return Table(
        f"{results.name}: accuracy by {by} (%)", columns(by, "tested on", "texts", *titles), rows, notes
    )


TABLES: dict[str, Callable[[Results], Table]] = {
    "accuracy": accuracy_table,
    "differences": differences_table,
    "class": class_table,
    **{by: partial(breakdown_table, by) for by in ("length", "prompt", "proficiency")},
    "confusion": confusion_table,
    "predictions": predictions_table,
    "published": published_table,
}
