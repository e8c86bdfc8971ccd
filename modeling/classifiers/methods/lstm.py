"""This is the generative method with no pretraining: a word-level LSTM language model for each class."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.method import FAST, PAPER, Model, NeuralMethod

SHARED = {"learning_rate": 2e-3, "batch_size": 20}


class Lstm(NeuralMethod):
    """These are the settings of the LSTM baseline."""

    name = "lstm"
    title = "LSTM"
    has_losses = True
    presets = {PAPER: SHARED | {"epochs": 25}, FAST: SHARED | {"epochs": 10}}

    layers: int = Field(2, ge=1, le=16, description="The LSTM's number of layers.")
    width: int = Field(650, ge=1, le=8192, description="The size of the LSTM's embeddings and layers.")
    block_size: int = Field(35, ge=2, le=100_000, description="Tokens in a training block.")

    def new_model(self, texts: Sequence[LabelledText], seed: int) -> Model:
        from modeling.classifiers.methods.networks.lstm import LstmModel, build_vocabulary

        return LstmModel(self, build_vocabulary(texts), seed, self.width, self.layers, self.block_size)

    def load_model(self, folder: Path) -> Model:
        from modeling.classifiers.methods.networks.lstm import LstmModel, read_vocabulary

        model = LstmModel(self, read_vocabulary(folder), 0, self.width, self.layers, self.block_size)
        return model.load(folder)
