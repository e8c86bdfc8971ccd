"""This method is an encoder with a classification head, fine-tuned on all classes together."""

from collections.abc import Sequence
from pathlib import Path

from modeling.classifiers.data.texts import LabelledText, classes_of
from modeling.classifiers.methods.method import FAST, PAPER, ClassWeights, Model, ModelName, NeuralMethod

SHARED = {"model": "google-bert/bert-base-uncased", "batch_size": 12}


class Bert(NeuralMethod):
    """These are the settings of the BERT baseline."""

    name = "bert"
    title = "BERT"
    presets = {
        PAPER: SHARED | {"epochs": 12, "learning_rate": 2e-5},
        FAST: SHARED | {"epochs": 3, "learning_rate": 5e-5},
    }

    model: ModelName
    class_weights: ClassWeights = None

    def new_model(self, texts: Sequence[LabelledText], seed: int) -> Model:
        from modeling.classifiers.methods.networks.encoder import EncoderModel

        return EncoderModel(self, self.model, seed, classes_of(texts), bool(self.class_weights))

    def load_model(self, folder: Path) -> Model:
        from modeling.classifiers.methods.networks.encoder import EncoderModel

        return EncoderModel(self, str(folder))
