"""This module defines all neural models' training loop and checkpoints, and the language models' base."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TypeVar

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.method import Advance, NeuralMethod
from modeling.classifiers.methods.scores import Floats, Scores, Tokens
from modeling.lm.kernels import keep_freed_memory
from modeling.lm.loop import Batch, Loop, Recipe, restore_rng_state, rng_state
from modeling.lm.objective import next_token_batch
from modeling.lm.predictor import Predictor
from modeling.lm.scoring import token_losses
from modeling.text.batches import blocks_of

Example = TypeVar("Example")


class NeuralModel:
    """A neural model trains in steps, and can save its state between them and resume from it."""

    network: nn.Module
    dropout = True

    def __init__(self, method: NeuralMethod, seed: int) -> None:
        keep_freed_memory()
        torch.manual_seed(seed)
        self._method, self._rng = method, Random(seed)
        self._resumed: dict[str, dict[str, Tensor]] = {}

    @property
    def stored_bytes(self) -> int:
        """Return the size of the weights that `save` writes."""
        return sum(weight.nbytes for weight in self.network.parameters())

    def _run_epochs(
        self,
        epochs: Sequence[Sequence[Example]],
        batch_of: Callable[[Sequence[Example]], Batch],
        advance: Advance,
    ) -> Iterator[None]:
        """Train on each epoch's examples, yielding after each. A resumed model skips the steps it took."""
        size = self._method.batch_size
        plan = [[epoch[start : start + size] for start in range(0, len(epoch), size)] for epoch in epochs]
        total = sum(map(len, plan))
        recipe = Recipe(total, self._method.learning_rate, self._method.precision, dropout=self.dropout)
        loop = self._loop = Loop(self.network, recipe)
        if self._resumed:
            loop.restore(self._resumed.pop("loop"))
            restore_rng_state(self._resumed.pop("random"), self._device)
        before = 0
        for steps in plan:
            for step in steps[max(0, loop.steps_done - before) :]:
                loop.step(batch_of(step))
                advance(loop.steps_done / recipe.steps)
            before += len(steps)
            yield

    @property
    def _device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def _trained(self) -> dict[str, Tensor]:
        return {name: w.detach() for name, w in self.network.named_parameters() if w.requires_grad}

    def save_state(self, path: Path) -> None:
        """Write a checkpoint. The order of the steps follows from the seed, so it needs no saving."""
        parts = {"weights": self._trained, "loop": self._loop.state(), "random": rng_state(self._device)}
        tensors = {f"{part}/{name}": tensor for part in parts for name, tensor in parts[part].items()}
        save_file({key: tensor.cpu().contiguous() for key, tensor in tensors.items()}, path)

    def load_state(self, path: Path) -> None:
        """Read a checkpoint, from which `train` then goes on."""
        for key, value in load_file(path).items():
            part, name = key.split("/", 1)
            self._resumed.setdefault(part, {})[name] = value.clone()  # lets go of the file
        weights = self._resumed.pop("weights")
        for name, weight in self._trained.items():
            weight.copy_(weights[name])


@dataclass(frozen=True)
class Encoded:
    """This is a text as a language model's tokens."""

    ids: list[int]  # led by a start mark, so that the first token has a loss too
    ends: list[int]  # of the tokens in the text


def scores_of(texts: Sequence[Encoded], losses: Sequence[Floats]) -> Scores:
    """Return the texts' scores from their tokens' losses: (tokens,) for one class, or (tokens, classes)."""
    counts = np.array([len(text.ends) for text in texts], np.int32)
    ends = np.concatenate([text.ends for text in texts]).astype(np.int32)
    return Scores.of_tokens(Tokens(counts, ends, np.concatenate(losses).reshape(len(ends), -1)))


class ClassLanguageModel(NeuralModel):
    """This language model is trained on one class, and scores a text by its mean token loss."""

    predictor: Predictor
    block_size: int
    window: int

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        raise NotImplementedError

    def train(self, texts: Sequence[LabelledText], advance: Advance) -> Iterator[None]:
        encoded = self.encode([text.text for text in texts])
        epochs = []
        for _ in range(self._method.epochs):
            stream = [token for text in self._rng.sample(encoded, len(encoded)) for token in text.ids]
            blocks = blocks_of(stream, self.block_size)
            epochs.append(self._rng.sample(blocks, len(blocks)))
        return self._run_epochs(epochs, lambda step: next_token_batch(self.predictor, step), advance)

    def score(self, texts: Sequence[str], advance: Advance) -> Scores:
        encoded = self.encode(texts)
        rows = [text.ids for text in encoded]
        return scores_of(encoded, token_losses(self.predictor, rows, self.window, self.window // 2, advance))
