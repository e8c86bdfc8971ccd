"""This module builds an experiment's tables. Figures in them are percentages."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from functools import partial
from itertools import chain, combinations

import numpy as np

from modeling.classifiers.analysis import published, statistics
from modeling.classifiers.analysis.outcomes import MAJORITY, Comparison, Outcome, Results
from modeling.classifiers.analysis.predictions import predictions_table
from modeling.classifiers.analysis.statistics import RESAMPLES, SWAPS, Estimate, confusion
from modeling.classifiers.data.texts import DEV, grouped
from modeling.classifiers.methods.scores import Integers
from workspace.core.phrasing import pairs
from workspace.core.rounding import percent
from workspace.tables.table import Column, Table, Value, columns

LENGTH_BANDS = 4


def _percents(estimate: Estimate) -> list[Value]:
    return [None if share is None else percent(share) for share in astuple(estimate)]


def _with_interval(name: str) -> list[Column]:
    return [Column("%", name), Column("low", name), Column("high", name)]


def accuracy_table(results: Results) -> Table:
    """Build the paper's Table 1: each method's accuracy, macro-F1 and balanced accuracy."""
    rows: list[list[Value]] = []
    for comparison in results.comparisons:
        for title, predicted in comparison.predicted.items():
            tested = comparison.truth, predicted, comparison.authors
            estimates = *statistics.accuracy_and_f1(*tested), statistics.balanced_accuracy(*tested)
            sizes = len(comparison.texts), len({text.writer for text in comparison.texts})
            rows.append([title, comparison.folds, *sizes, *chain(*map(_percents, estimates))])
    notes = [
        f"{results.experiment.described}. Chance is {percent(1 / len(results.classes))}%.",
        "Balanced accuracy is the mean of the classes' recalls, so every class counts the same.",
        f"Low and high bound a 95% interval, from {RESAMPLES:,} resamples of the test texts' authors.",
        *(_settings_note(results, outcome) for outcome in results.outcomes),
    ]
    if setting := published.papers_setting(results.experiment):
        for method, figure in published.published_in(setting).items():
            rows.append([f"{method} (published)", setting, None, None, figure, *[None] * 8])
        notes.append(f"{published.CREDIT} {published.CAVEATS[setting]}")
        notes += [
            f"{outcome.title} fine-tunes no model, so it is not the published method."
            for outcome in results.outcomes
            if outcome.settings.get("generative", outcome.settings).get("fine_tune") is False
        ]
    header = columns("method", "tested on", "texts", "authors")
    header += chain(*map(_with_interval, ["accuracy", "macro-F1", "balanced accuracy"]))
    return Table(f"{results.name}: accuracy and macro-F1", header, rows, notes)


def _settings_note(results: Results, outcome: Outcome) -> str:
    if all(isinstance(value, dict) for value in outcome.settings.values()):
        return f"{outcome.title}: of {' and '.join(outcome.settings)}."
    chosen = "epochs" in outcome.settings and any(text.split == DEV for text in results.texts)
    epoch = f" The dev part chose epoch {outcome.folds[1].epochs[0]}." if chosen else ""
    return f"{outcome.title}: {pairs(outcome.settings)}.{epoch}"


def differences_table(results: Results) -> Table:
    """Build the table of paired tests between each two methods that were tested on the same texts."""
    rows: list[list[Value]] = []
    for comparison in results.comparisons:
        right, truth, authors = comparison.correct, comparison.truth, comparison.authors
        compared = list(combinations(sorted(right, key=lambda title: -right[title].sum()), 2))
        paired = [(right[first], right[second]) for first, second in compared]
        plain = _tested([statistics.paired_test(*pair, authors) for pair in paired])
        balanced = _tested([statistics.balanced_paired_test(*pair, truth, authors) for pair in paired])
        for names, *cells in zip(compared, plain, balanced, strict=True):
            rows.append([*names, comparison.folds, *chain(*cells)])
    header = [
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
    return Table(f"{results.name}: differences between methods", header, rows, notes)


def _tested(tests: Sequence[tuple[Estimate, float]]) -> list[list[Value]]:
    """Return the cells of each difference: its interval, its p, and that p after Holm's correction."""
    return [
        [*_percents(difference), float(f"{p:.3g}"), float(f"{corrected:.3g}")]
        for (difference, p), corrected in zip(tests, statistics.holm([p for _, p in tests]), strict=True)
    ]


def _class_rows(results: Results) -> Iterator[tuple[list[Value], Integers, int]]:
    """Yield, for each run and class, a row's first cells, the confusion matrix and the class's place."""
    for comparison in results.comparisons:
        for title, predicted in comparison.predicted.items():
            if title != MAJORITY:
                counts = confusion(comparison.truth, predicted, len(results.classes))
                for place, label in enumerate(results.classes):
                    yield [title, comparison.folds, label], counts, place


def class_table(results: Results) -> Table:
    """Build the table of each run's recall, precision and F1 for each class."""
    rows: list[list[Value]] = []
    for cells, counts, place in _class_rows(results):
        right, true, predicted = counts[place, place], counts[place].sum(), counts[:, place].sum()
        shares = [(right, true), (right, predicted), (2 * right, true + predicted)]
        rows.append([*cells, int(true), *(percent(a / b) if b else None for a, b in shares)])
    header = columns("method", "tested on", "class", "texts", "recall", "precision", "F1")
    note = "Recall is the accuracy on a class's texts."
    return Table(f"{results.name}: results by class (%)", header, rows, [note])


def confusion_table(results: Results) -> Table:
    """Build the table of each run's confusion matrix."""
    rows = [cells + counts[place].tolist() for cells, counts, place in _class_rows(results)]
    header = columns("method", "tested on", "class") + [Column(c, "predicted") for c in results.classes]
    return Table(f"{results.name}: texts by true and predicted class", header, rows)


def _length_bands(comparison: Comparison) -> dict[str, Sequence[int]]:
    """Divide the tested texts into quarters by length, or into fewer bands where many have one length."""
    words = np.array([text.words for text in comparison.texts])
    tops = np.unique(np.quantile(words, np.arange(1, LENGTH_BANDS + 1) / LENGTH_BANDS, method="lower"))
    bands = (np.flatnonzero(np.searchsorted(tops, words) == band) for band in range(len(tops)))
    return {f"{words[band].min()} to {words[band].max()} words": band.tolist() for band in bands}


def _groups(by: str, comparison: Comparison) -> dict[str, Sequence[int]]:
    """Return the places of the tested texts in each band of length, or with each prompt or proficiency."""
    if by == "length":
        return _length_bands(comparison)
    groups = grouped(range(len(comparison.texts)), lambda place: getattr(comparison.texts[place], by))
    levels = {"low": 1, "medium": 2, "high": 3}
    order = sorted(groups, key=lambda name: (not name, levels.get(name.lower(), 0), name))
    return {name or "not given": groups[name] for name in order}


def breakdown_table(by: str, results: Results) -> Table:
    """Build the table of each run's accuracy by "length", "prompt" or "proficiency"."""
    titles = [outcome.title for outcome in results.outcomes]
    given = by == "length" or any(getattr(text, by) for text in results.texts)
    rows: list[list[Value]] = []
    for comparison in results.comparisons if given else []:
        right = comparison.correct
        for name, places in _groups(by, comparison).items():
            shares = [percent(right[title][places].mean()) if title in right else None for title in titles]
            rows.append([name, comparison.folds, len(places), *shares])
    notes = [] if given else [f"The texts have no {by}."]
    header = columns(by, "tested on", "texts", *titles)
    return Table(f"{results.name}: accuracy by {by} (%)", header, rows, notes)


TABLES: dict[str, Callable[[Results], Table]] = {
    "accuracy": accuracy_table,
    "differences": differences_table,
    "class": class_table,
    **{by: partial(breakdown_table, by) for by in ("length", "prompt", "proficiency")},
    "confusion": confusion_table,
    "predictions": predictions_table,
    "published": lambda _: published.published_table(),
}
