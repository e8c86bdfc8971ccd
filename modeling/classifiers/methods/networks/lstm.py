"""A word-level LSTM language model, trained from scratch on one class."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from safetensors.torch import load_model, save_model
from torch import Tensor, nn

from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.lstm import Lstm
from modeling.classifiers.methods.networks.network import ClassLanguageModel, Encoded
from modeling.lm.device import find_device
from modeling.lm.loading import machinery
from modeling.lm.predictor import Predictor

TOKEN = re.compile(r"\w+|[^\w\s]|\n")
START, UNKNOWN = 0, 1
MAX_VOCABULARY = 50_000
DROPOUT = 0.5
WINDOW = 2048  # an LSTM has no longest context; this bounds the memory


class Body(nn.Module):
    def __init__(self, vocabulary: int, width: int, layers: int) -> None:
        super().__init__()
        self.embedding, self.dropout = nn.Embedding(vocabulary, width), nn.Dropout(DROPOUT)
        self.lstm = nn.LSTM(width, width, layers, batch_first=True, dropout=DROPOUT if layers > 1 else 0)
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)

    def forward(self, ids: Tensor) -> Tensor:
        return self.dropout(self.lstm(self.dropout(self.embedding(ids)))[0])


class LstmModel(ClassLanguageModel):
    def __init__(self, method: Lstm, words: list[str], seed: int) -> None:
        super().__init__(method, seed)
        self._ids = {word: number for number, word in enumerate(words, UNKNOWN + 1)}
        size = len(words) + 2
        body, head = Body(size, method.width, method.layers), nn.Linear(method.width, size)
        head.weight = body.embedding.weight
        self.network = nn.ModuleDict({"body": body, "head": head}).to(find_device())
        self.predictor = Predictor(self.network, body, body, head)
        self.block_size, self.window = method.block_size, WINDOW

    @classmethod
    def new(cls, method: Lstm, texts: Sequence[LabelledText], seed: int) -> Self:
        """All classes share the vocabulary, or the one that knew fewest words would have the lowest loss."""
        counts = Counter(token.lower() for text in texts for token in TOKEN.findall(text.text))
        words = sorted((word for word in counts if counts[word] > 1), key=lambda word: (-counts[word], word))
        return cls(method, words[:MAX_VOCABULARY], seed)

    @classmethod
    def load(cls, method: Lstm, folder: Path) -> Self:
        model = cls(method, json.loads((folder / "words.json").read_text()), 0)
        load_model(model.network, folder / "model.safetensors")
        return model

    @property
    def provenance(self) -> dict[str, str]:
        return machinery(self.predictor.device)

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        found = (list(TOKEN.finditer(text)) for text in texts)
        return [
            Encoded(
                [START, *(self._ids.get(t[0].lower(), UNKNOWN) for t in tokens)], [t.end() for t in tokens]
            )
            for tokens in found
        ]

    def save(self, folder: Path) -> None:
        (folder / "words.json").write_text(json.dumps(list(self._ids)))
        # On CUDA an LSTM's weights are views of one buffer, which safetensors refuses.
        device = self.predictor.device
        save_model(self.network.cpu(), str(folder / "model.safetensors"))
        self.network.to(device)
