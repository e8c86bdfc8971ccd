"""What the neural models share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.method import Advance, NeuralMethod
from modeling.classifiers.scores import Scores, Tokens
from modeling.lm.kernels import keep_freed_memory
from modeling.lm.objective import next_token_passes
from modeling.lm.predictor import Predictor
from modeling.lm.scoring import token_losses
from modeling.lm.training import Loop, Pass, Recipe
from modeling.text.batches import blocks_of

Example = TypeVar("Example")


class NeuralModel:
    network: nn.Module
    dropout = True

    def __init__(self, method: NeuralMethod, seed: int) -> None:
        keep_freed_memory()
        torch.manual_seed(seed)
        self._method, self._rng = method, Random(seed)

    @property
    def stored_bytes(self) -> int:
        return sum(weight.nbytes for weight in self.network.parameters())

    def _run_epochs(
        self,
        epochs: Sequence[Sequence[Example]],
        passes_of: Callable[[Sequence[Example]], list[Pass]],
        advance: Advance,
    ) -> Iterator[None]:
        size = self._method.batch_size
        plan = [[epoch[start : start + size] for start in range(0, len(epoch), size)] for epoch in epochs]
        recipe = Recipe(
            sum(map(len, plan)), self._method.learning_rate, self._method.precision, dropout=self.dropout
        )
        loop = Loop(self.network, recipe)
        for steps in plan:
            for step in steps:
                loop.step(passes_of(step))
                advance(loop.steps_done / recipe.steps)
            yield


@dataclass(frozen=True)
class Encoded:
    ids: list[int]  # led by a start mark, so that the first token has a loss too
    ends: list[int]  # of the tokens in the text


class ClassLanguageModel(NeuralModel):
    """One class's."""

    predictor: Predictor
    block_size: int
    window: int

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        raise NotImplementedError

    def train(self, texts: Sequence[LabelledText], advance: Advance) -> Iterator[None]:
        encoded = self.encode([text.text for text in texts])
        epochs = []
        for _ in range(self._method.epochs):
            stream = [token for one in self._rng.sample(encoded, len(encoded)) for token in one.ids]
            blocks = blocks_of(stream, self.block_size)
            epochs.append(self._rng.sample(blocks, len(blocks)))
        return self._run_epochs(epochs, lambda step: next_token_passes(self.predictor, step), advance)

    def score(self, texts: Sequence[str], advance: Advance) -> Scores:
        encoded = self.encode(texts)
        losses = token_losses(
            self.predictor, [one.ids for one in encoded], self.window, self.window // 2, advance
        )
        counts = np.array([len(one.ends) for one in encoded], np.int32)
        ends = np.concatenate([one.ends for one in encoded]).astype(np.int32)
        return Scores.of_tokens(Tokens(counts, ends, np.concatenate(losses)[:, None]))
