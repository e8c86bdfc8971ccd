"""This module gathers the predictions of an experiment's runs, and the test texts on which runs compare."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from modeling.classifiers.data.experiment import ExperimentData
from modeling.classifiers.data.folds import groups_of
from modeling.classifiers.data.protocol import FOLDS
from modeling.classifiers.data.texts import LabelledText, fold_of
from modeling.classifiers.methods.method import Method
from modeling.classifiers.methods.scores import Integers, Scores, ensemble_of
from workspace.core.errors import InputError

MAJORITY = "Majority class"


@dataclass(frozen=True)
class FoldOutcome:
    """A fold's outcome is one run's scores on one fold."""

    scores: Scores  # of the fold's test texts, in order
    epochs: list[int]  # that were scored; an ensemble has one for each member
    versions: dict[str, str]

    @classmethod
    def of_members(cls, members: Sequence[tuple[int, Scores]], provenance: Sequence[dict[str, str]]) -> Self:
        """Combine the epoch and the scores of each of a run's members, and the provenance of each part."""
        epochs, scores = zip(*members, strict=True)
        # Classes may have been trained on different machines.
        keys = sorted(set().union(*provenance))
        versions = {key: ", ".join(sorted({part[key] for part in provenance if key in part})) for key in keys}
        return cls(ensemble_of(scores), list(epochs), versions)


@dataclass(frozen=True)
class Outcome:
    """An outcome holds one run's settings, and its scores on the folds that it has finished."""

    name: str
    title: str
    settings: dict[str, Any]
    has_losses: bool
    folds: dict[int, FoldOutcome]
    unasked: bool = False  # it is there to be compared with, and its predictions are not listed

    @classmethod
    def of_run(cls, name: str, title: str, members: dict[str, Method], folds: dict[int, FoldOutcome]) -> Self:
        """Build the outcome of a run from its methods by name: its own, or an ensemble's members."""
        settings = {key: method.model_dump(exclude_none=True) for key, method in members.items()}
        if name in members:
            return cls(name, title, settings[name], members[name].has_losses, folds)
        return cls(name, title, settings, False, folds)


@dataclass(frozen=True)
class Comparison:
    """A comparison holds the predictions of all runs that were tested on the very same texts."""

    folds: str
    texts: list[LabelledText]
    truth: Integers
    predicted: dict[str, Integers]  # by title, the majority baseline first

    @property
    def correct(self) -> dict[str, np.ndarray]:
        """Say, by the run's title, whether each text was identified correctly."""
        return {title: predicted == self.truth for title, predicted in self.predicted.items()}

    @cached_property
    def authors(self) -> Integers:
        """Number each text's author. Those who share a copied text get one number."""
        return np.unique(list(groups_of(self.texts).values()), return_inverse=True)[1]


@dataclass(frozen=True)
class Results:
    """Results hold an experiment with the outcomes of its runs, and give every table and figure."""

    name: str
    experiment: ExperimentData
    outcomes: list[Outcome]

    @property
    def texts(self) -> list[LabelledText]:
        return self.experiment.texts

    @property
    def classes(self) -> list[str]:
        return self.experiment.classes

    def require_outcomes(self) -> None:
        if not self.outcomes:
            raise InputError("No run has finished a fold yet.")

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Return a comparison for each run's set of folds, and one for the folds that all runs share."""
        sets = {frozenset(outcome.folds) for outcome in self.outcomes}
        if sets and (shared := frozenset.intersection(*sets)):
            sets.add(shared)
        return [self.compare(folds) for folds in sorted(sorted(map(sorted, sets)), key=len)]

    def compare(self, numbers: Sequence[int]) -> Comparison:
        """Compare the runs that have finished all of these folds, and the majority baseline."""
        folds = [fold_of(self.texts, number) for number in numbers]
        texts = [text for fold in folds for text in fold.test]
        majority = [np.full(len(fold.test), self._majority_class(fold.train)) for fold in folds]
        predicted = {MAJORITY: np.concatenate(majority)} | {
            outcome.title: np.concatenate([outcome.folds[number].scores.winners for number in numbers])
            for outcome in self.outcomes
            if outcome.folds.keys() >= set(numbers)
        }
        truth = np.searchsorted(self.classes, [text.label for text in texts])
        return Comparison(self._describe_folds(numbers), texts, truth, predicted)

    def _majority_class(self, texts: Sequence[LabelledText]) -> int:
        counts = Counter(text.label for text in texts)
        return self.classes.index(max(self.classes, key=counts.__getitem__))

    def _describe_folds(self, numbers: Sequence[int]) -> str:
        """Name the folds in words, as a spreadsheet would read 1-5 as a date."""
        if self.experiment.evaluation != FOLDS:
            return "test set"
        if len(numbers) == (total := self.experiment.folds):
            return f"all {total} folds"
        return f"fold{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))} of {total}"

    def predictions(self, outcome: Outcome) -> Iterator[tuple[LabelledText, str, list[float], FoldOutcome]]:
        """Yield each test text in order, with the predicted class, every class's score and its fold."""
        rows = {number: iter(fold.scores.values) for number, fold in outcome.folds.items()}
        for text in self.texts:
            if text.fold is not None and text.fold in rows:
                scores = next(rows[text.fold])
                yield text, self.classes[scores.argmax()], scores.tolist(), outcome.folds[text.fold]
