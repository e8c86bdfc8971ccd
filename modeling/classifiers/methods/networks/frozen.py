"""This module makes a language model for each class out of one frozen model and an adapter for each."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from modeling.classifiers.data.folds import inner_folds
from modeling.classifiers.data.texts import LabelledText, grouped
from modeling.classifiers.methods.method import Advance
from modeling.classifiers.methods.networks.base_model import PretrainedBase
from modeling.classifiers.methods.networks.class_adapters import Moments, contexts_of
from modeling.classifiers.methods.networks.network import Encoded, scores_of
from modeling.classifiers.methods.scores import Scores
from modeling.lm.kernels import keep_freed_memory, product
from modeling.lm.scoring import expected_embeddings, head_losses, over_tokens, scoring, token_losses
from modeling.text.batches import groups_by_size
from workspace.core.errors import InputError

ADAPTERS = "adapters.safetensors"
STEP_TOKENS = 4096  # between chances to save a checkpoint


class FrozenModel:
    """This model covers all classes, which share a pretrained model and differ by their adapters."""

    adapters: Tensor  # (classes, width, context)

    def __init__(self, name: str, classes: Sequence[str], block_size: int) -> None:
        keep_freed_memory()
        self._base, self._classes, self._block_size = PretrainedBase(name), classes, block_size
        self._predictor = self._base.predictor
        if self._predictor.head is None:
            raise InputError(f'"{name}" changes its logits after the output layer, so it must be fine-tuned.')
        self._head: nn.Linear = self._predictor.head
        self._embeddings: Tensor = self._base.model.network.get_input_embeddings().weight
        self._resumed: tuple[Moments, int] | None = None

    @property
    def provenance(self) -> dict[str, str]:
        return self._base.provenance

    @property
    def stored_bytes(self) -> int:
        """Return the size of the weights that `save` writes."""
        return self.adapters.nbytes

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        return self._base.encode(texts)

    def train(self, texts: Sequence[LabelledText], advance: Advance) -> Iterator[None]:
        """Read each text once, and fit the adapters. A resumed model skips the steps it took."""
        encoded = zip(texts, inner_folds(texts), self.encode([text.text for text in texts]), strict=True)
        cells = grouped(encoded, lambda row: (row[1] % 2, self._classes.index(row[0].label)))
        steps = [
            (half, place, rows)
            for (half, place), cell in cells.items()
            for rows in groups_by_size([text.ids for _, _, text in cell], len, STEP_TOKENS)
        ]
        width, size = self._head.in_features, self._block_size
        self._moments, self._steps_done = self._resumed or (
            Moments.empty(len(self._classes), width, self._embeddings.shape[1]),
            0,
        )
        self._resumed = None
        with scoring(self._predictor.body):
            expected_of = expected_embeddings(self._head)

            def gradients_and_contexts(states: Tensor, inputs: Tensor, targets: Tensor) -> Tensor:
                gradients = self._head.weight[targets] - expected_of(states)
                return torch.cat([gradients, self._contexts(states, inputs)], 1)

            for half, place, rows in steps[self._steps_done :]:
                for _, found in over_tokens(self._predictor, rows, size, size, gradients_and_contexts):
                    self._moments.add(half, place, found[:, :width], found[:, width:])
                self._steps_done += 1
                advance(self._steps_done / len(steps))
        self.adapters = self._moments.adapters()
        yield

    def _contexts(self, states: Tensor, inputs: Tensor) -> Tensor:
        return contexts_of(states, self._embeddings[inputs])

    @torch.no_grad()
    def score(self, texts: Sequence[str], advance: Advance) -> Scores:
        encoded, size = self.encode(texts), self._block_size
        losses_of = head_losses(self._head)

        def class_losses(states: Tensor, inputs: Tensor, targets: Tensor) -> Tensor:
            contexts = self._contexts(states, inputs)
            adapted = (states + product(contexts, adapter.to(states.device)) for adapter in self.adapters)
            return torch.stack([losses_of(one, targets) for one in adapted], 1)

        rows = [text.ids for text in encoded]
        return scores_of(encoded, token_losses(self._predictor, rows, size, size // 2, advance, class_losses))

    def save_state(self, path: Path) -> None:
        """Write a checkpoint."""
        save_file(vars(self._moments) | {"steps_done": torch.tensor(self._steps_done)}, path)

    def load_state(self, path: Path) -> None:
        """Read a checkpoint, from which `train` then goes on."""
        state = {name: tensor.clone() for name, tensor in load_file(path).items()}  # lets go of the file
        steps_done = int(state.pop("steps_done"))
        self._resumed = Moments(**state), steps_done

    def save(self, folder: Path) -> None:
        save_file({"adapters": self.adapters.contiguous()}, folder / ADAPTERS)
        self._base.save_reference(folder)

    def load(self, folder: Path) -> Self:
        """Take the adapters that `save` wrote, unless the pretrained model has changed since."""
        self._base.check_reference(folder)
        self.adapters = load_file(folder / ADAPTERS)["adapters"].clone()
        return self
