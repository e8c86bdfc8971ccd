"""Linear support vector machines over tf-idf weights, one class against the rest."""

import json
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from modeling.classifiers.data.folds import inner_folds
from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.method import FAST, PAPER, Advance, ClassWeights, Method, Model
from modeling.classifiers.methods.scores import Floats, Integers, Scores, equal_class_weights
from workspace.core.errors import InputError

WORDS = {"analyzer": "word", "token_pattern": r"\w+|[^\w\s]"}


class BowSvm(Method):
    name = "bow-svm"
    title = "BoW SVM"
    presets = {PAPER: {}, FAST: {}}
    features: ClassVar[list[dict[str, Any]]] = [WORDS]

    cost: float = Field(1.0, gt=0, le=1e6, description="The SVM's C.")
    class_weights: ClassWeights = None

    def new_model(self, texts: Sequence[LabelledText], seed: int) -> Model:
        return SvmModel(self, seed)

    def load_model(self, folder: Path) -> Model:
        return SvmModel(self, 0).load(folder)


class NgramSvm(BowSvm):
    name = "ngram-svm"
    title = "N-gram SVM"
    features = [
        WORDS | {"ngram_range": (1, 2), "min_df": 2},
        {"analyzer": "char", "ngram_range": (2, 5), "min_df": 2},
    ]


class SvmModel:
    weights: Floats  # (classes, features); with two classes, one row for the second
    intercepts: Floats

    def __init__(self, method: BowSvm, seed: int) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer  # takes a second to import

        self._method, self._seed = method, seed
        self._vectorisers = [TfidfVectorizer(sublinear_tf=True, **options) for options in method.features]

    @property
    def provenance(self) -> dict[str, str]:
        return {name: version(name) for name in ("scikit-learn", "scipy")}

    def train(self, texts: Sequence[LabelledText], advance: Advance) -> Iterator[None]:
        from scipy.sparse import hstack

        try:
            parts = [vectoriser.fit_transform([t.text for t in texts]) for vectoriser in self._vectorisers]
        except ValueError as error:
            raise InputError("The training texts share no n-grams. They are too few or too short.") from error
        advance(0.6)
        rows, labels = hstack(parts, format="csr"), np.array([text.label for text in texts])
        svm = self._fitted(rows, labels)
        self.weights, self.intercepts = svm.coef_, svm.intercept_
        if self._method.class_weights:
            self.intercepts -= self._bias(rows, labels, np.array(inner_folds(texts)))
        yield

    def _fitted(self, rows: Any, labels: NDArray[np.str_]) -> Any:
        from sklearn.svm import LinearSVC

        svm = LinearSVC(C=self._method.cost, random_state=self._seed, max_iter=10_000)
        return svm.fit(rows, labels, equal_class_weights(labels) if self._method.class_weights else None)

    def _bias(self, rows: Any, labels: NDArray[np.str_], folds: Integers) -> Floats | float:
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
        from scipy.sparse import hstack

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

    def load(self, folder: Path) -> "SvmModel":
        with np.load(folder / "svm.npz") as arrays:
            self.weights, self.intercepts, idf = arrays["weights"], arrays["intercepts"], arrays["idf"]
        for vectoriser, terms in zip(
            self._vectorisers, json.loads((folder / "terms.json").read_text()), strict=True
        ):
            vectoriser.set_params(vocabulary=terms)
            vectoriser.idf_, idf = idf[: len(terms)], idf[len(terms) :]
        return self
