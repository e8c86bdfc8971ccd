"""This module trains a linear support vector machine over tf-idf weights, with scikit-learn."""

import json
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from modeling.classifiers.data.folds import inner_folds
from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.method import Advance
from modeling.classifiers.methods.scores import Floats, Integers, Scores, equal_class_weights
from workspace.core.errors import InputError


class SvmModel:
    """This SVM covers all classes.

    `features` has the options of each tf-idf vectoriser. If `weighted`, all classes weigh alike.
    """

    weights: Floats  # (classes, features); with two classes, one row for the second
    intercepts: Floats

    def __init__(
        self, features: list[dict[str, Any]], cost: float, seed: int = 0, weighted: bool = False
    ) -> None:
        self._cost, self._seed, self._weighted = cost, seed, weighted
        self._vectorisers = [TfidfVectorizer(sublinear_tf=True, **options) for options in features]

    @property
    def provenance(self) -> dict[str, str]:
        return {name: version(name) for name in ("scikit-learn", "scipy")}

    def train(self, texts: Sequence[LabelledText], advance: Advance) -> Iterator[None]:
        try:
            parts = [vectoriser.fit_transform([t.text for t in texts]) for vectoriser in self._vectorisers]
        except ValueError as error:
            raise InputError("The training texts share no n-grams. They are too few or too short.") from error
        advance(0.6)
        rows, labels = hstack(parts, format="csr"), np.array([text.label for text in texts])
        svm = self._fitted(rows, labels)
        self.weights, self.intercepts = svm.coef_, svm.intercept_
        if self._weighted:
            self.intercepts -= self._bias(rows, labels, np.array(inner_folds(texts)))
        yield

    def _fitted(self, rows: csr_matrix, labels: NDArray[np.str_]) -> LinearSVC:
        svm = LinearSVC(C=self._cost, random_state=self._seed, max_iter=10_000)
        return svm.fit(rows, labels, equal_class_weights(labels) if self._weighted else None)

    def _bias(self, rows: csr_matrix, labels: NDArray[np.str_], folds: Integers) -> Floats | float:
        """Return each class's mean margin on unseen texts, if all classes were equally common.

        Weights alone hardly help: with more features than texts, an SVM fits a small class's own texts
        whatever they weigh, and still gives its new ones to the large class.
        """
        margins, truth = [], []
        for number in np.unique(folds[folds > 0]):
            held = folds == number
            margins.append(self._fitted(rows[~held], labels[~held]).decision_function(rows[held]))
            truth.append(labels[held])
        if not margins:
            return 0.0
        return np.average(np.concatenate(margins), axis=0, weights=equal_class_weights(np.concatenate(truth)))

    def score(self, texts: Sequence[str], advance: Advance) -> Scores:
        rows = hstack([vectoriser.transform(texts) for vectoriser in self._vectorisers], format="csr")
        margins = rows @ self.weights.T + self.intercepts
        if len(self.weights) > 1:
            return Scores(margins)
        return Scores(np.hstack([-margins, margins]), noise=2 * np.sqrt(rows.power(2) @ self.weights[0] ** 2))

    def save(self, folder: Path) -> None:
        terms = [vectoriser.get_feature_names_out().tolist() for vectoriser in self._vectorisers]
        (folder / "terms.json").write_text(json.dumps(terms))
        idf = np.concatenate([vectoriser.idf_ for vectoriser in self._vectorisers])
        np.savez(folder / "svm.npz", weights=self.weights, intercepts=self.intercepts, idf=idf)

    def load(self, folder: Path) -> Self:
        """Take the vocabulary and the weights that `save` wrote to this folder."""
        with np.load(folder / "svm.npz") as arrays:
            self.weights, self.intercepts, idf = arrays["weights"], arrays["intercepts"], arrays["idf"]
        vocabularies = json.loads((folder / "terms.json").read_text())
        for vectoriser, terms in zip(self._vectorisers, vocabularies, strict=True):
            vectoriser.set_params(vocabulary=terms)
            vectoriser.idf_, idf = idf[: len(terms)], idf[len(terms) :]
        return self
