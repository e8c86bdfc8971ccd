"""What an experiment's runs predicted, and which of them can be compared."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from modeling.classifiers.data.folds import groups_of
from modeling.classifiers.data.protocol import FOLDS, Protocol, describe
from modeling.classifiers.data.texts import LabelledText, classes_of, fold_of
from modeling.classifiers.methods.scores import Integers, Scores, ensemble_of

MAJORITY = "Majority class"


@dataclass(frozen=True)
class FoldOutcome:
    scores: Scores  # of the fold's test texts, in order
    epochs: list[int]  # that were scored; an ensemble has one for each member
    versions: dict[str, str]

    @classmethod
    def of_members(cls, found: Sequence[tuple[int, Scores]], provenance: Sequence[dict[str, str]]) -> Self:
        """From each member's epoch and scores, and each part's provenance."""
        epochs, scores = zip(*found, strict=True)
        # Classes may have been trained on different machines.
        keys = sorted({key for one in provenance for key in one})
        versions = {key: ", ".join(sorted({one[key] for one in provenance if key in one})) for key in keys}
        return cls(scores[0] if len(scores) == 1 else ensemble_of(scores), list(epochs), versions)


@dataclass(frozen=True)
class Outcome:
    name: str
    title: str
    settings: dict[str, Any]
    has_losses: bool
    folds: dict[int, FoldOutcome]


@dataclass(frozen=True)
class Comparison:
    """Runs on the very same test texts."""

    folds: str
    texts: list[LabelledText]
    truth: Integers
    predicted: dict[str, Integers]  # by title, the majority baseline first

    @cached_property
    def authors(self) -> Integers:
        """Number each text's author. Those who share a copied text get one number."""
        return np.unique(list(groups_of(self.texts).values()), return_inverse=True)[1]


@dataclass(frozen=True)
class Results:
    name: str
    texts: list[LabelledText]
    layout: str
    evaluation: str
    folds: int
    protocol: Protocol
    warnings: list[str]
    outcomes: list[Outcome]

    @cached_property
    def classes(self) -> list[str]:
        return classes_of(self.texts)

    @property
    def described(self) -> str:
        return describe(self.evaluation, self.folds, self.protocol)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """One for each run's set of folds, and one for the folds that all share."""
        sets = {frozenset(outcome.folds) for outcome in self.outcomes}
        if sets and (shared := frozenset.intersection(*sets)):
            sets.add(shared)
        return [
            self.compare(folds) for folds in sorted(map(sorted, sets), key=lambda folds: (len(folds), folds))
        ]

    def compare(self, numbers: Sequence[int]) -> Comparison:
        folds = [fold_of(self.texts, number) for number in numbers]
        texts = [text for fold in folds for text in fold.test]
        majority = [np.full(len(fold.test), self._commonest(fold.train)) for fold in folds]
        predicted = {MAJORITY: np.concatenate(majority)} | {
            outcome.title: np.concatenate([outcome.folds[number].scores.winners for number in numbers])
            for outcome in self.outcomes
            if outcome.folds.keys() >= set(numbers)
        }
        truth = np.searchsorted(self.classes, [text.label for text in texts])
        return Comparison(self._named(numbers), texts, truth, predicted)

    def _commonest(self, texts: Sequence[LabelledText]) -> int:
        counts = Counter(text.label for text in texts)
        return self.classes.index(max(self.classes, key=counts.__getitem__))

    def _named(self, numbers: Sequence[int]) -> str:
        """In words, as a spreadsheet would read 1-5 as a date."""
        if self.evaluation != FOLDS:
            return "test set"
        if len(numbers) == self.folds:
            return f"all {self.folds} folds"
        return f"fold{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))} of {self.folds}"

    def predictions(self, outcome: Outcome) -> Iterator[tuple[LabelledText, str, list[float], FoldOutcome]]:
        """Each test text in order, with the predicted class and every class's score."""
        rows = {
            n: zip(f.scores.winners, f.scores.values.tolist(), strict=True) for n, f in outcome.folds.items()
        }
        for text in self.texts:
            if text.fold is not None and text.fold in rows:
                winner, scores = next(rows[text.fold])
                yield text, self.classes[winner], scores, outcome.folds[text.fold]
