"""The two SVM baselines are linear support vector machines over tf-idf weights.

Each sets one class against the rest.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.method import FAST, PAPER, ClassWeights, Method, Model

WORDS = {"analyzer": "word", "token_pattern": r"\w+|[^\w\s]"}


class BowSvm(Method):
    """These are the settings of the SVM on single words."""

    name = "bow-svm"
    title = "BoW SVM"
    presets = {PAPER: {}, FAST: {}}
    features: ClassVar[list[dict[str, Any]]] = [WORDS]

    cost: float = Field(1.0, gt=0, le=1e6, description="The SVM's C.")
    class_weights: ClassWeights = None

    def new_model(self, texts: Sequence[LabelledText], seed: int) -> Model:
        from modeling.classifiers.methods.svm_model import SvmModel  # takes a second to import

        return SvmModel(self.features, self.cost, seed, bool(self.class_weights))

    def load_model(self, folder: Path) -> Model:
        from modeling.classifiers.methods.svm_model import SvmModel

        return SvmModel(self.features, self.cost).load(folder)


class NgramSvm(BowSvm):
    """These are the settings of the SVM on word and character n-grams."""

    name = "ngram-svm"
    title = "N-gram SVM"
    features = [
        WORDS | {"ngram_range": (1, 2), "min_df": 2},
        {"analyzer": "char", "ngram_range": (2, 5), "min_df": 2},
    ]
