"""This module makes a language model for each class out of one frozen model and an adapter for each."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from modeling.classifiers.data.folds import inner_folds
from modeling.classifiers.data.passages import Passage, dealt, passages_of
from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.method import Advance
from modeling.classifiers.methods.networks.base_model import PretrainedBase
from modeling.classifiers.methods.networks.class_adapters import ReadPassage, contexts_of, fit_adapters
from modeling.classifiers.methods.networks.network import Encoded, scores_of
from modeling.classifiers.methods.scores import Scores
from modeling.lm.kernels import keep_freed_memory, product
from modeling.lm.scoring import PerToken, expected_embeddings, head_losses, over_tokens, scoring, token_losses
from modeling.text.batches import groups_by_size
from workspace.core.errors import InputError

ADAPTERS = "adapters.safetensors"
STEP_TOKENS = 4096  # between chances to save a checkpoint


class FrozenModel:
    """This model covers all classes, which share a pretrained model and differ by their adapters."""

    matrices: Tensor  # (classes, width, context)
    biases: Tensor  # (classes, vocabulary)

    def __init__(self, name: str, classes: Sequence[str], block_size: int) -> None:
        keep_freed_memory()
        self._base, self._classes, self._block_size = PretrainedBase(name), classes, block_size
        self._predictor = self._base.predictor
        if self._predictor.head is None:
            raise InputError(f'"{name}" changes its logits after the output layer, so it must be fine-tuned.')
        self._head: nn.Linear = self._predictor.head
        self._embeddings: Tensor = self._base.model.network.get_input_embeddings().weight
        self._resumed: dict[str, Tensor] = {}

    @property
    def provenance(self) -> dict[str, str]:
        return self._base.provenance

    @property
    def stored_bytes(self) -> int:
        """Return the size of the weights that `save` writes."""
        return self.matrices.nbytes + self.biases.nbytes

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        return self._base.encode(texts)

    def train(self, texts: Sequence[LabelledText], advance: Advance) -> Iterator[None]:
        """Read each group of passages, and average the groups' adapters. A resumed model skips its steps."""
        places = [self._classes.index(text.label) for text in texts]
        ids = [encoded.ids for encoded in self.encode([text.text for text in texts])]
        groups = dealt(passages_of(zip(places, inner_folds(texts), ids, strict=True), self._block_size))
        self._start_from(self._resumed)

        def report() -> None:
            advance((self._groups_done + len(self._read) / len(groups[self._groups_done])) / len(groups))

        with scoring(self._predictor.body):
            compute = partial(self._gradients_at, expected_embeddings(self._head))
            for group in groups[self._groups_done :]:
                for step in groups_by_size(group[len(self._read) :], attrgetter("tokens"), STEP_TOKENS):
                    self._read += self._read_passages(step, compute)
                    report()
                read = list(map(_as_read, group, self._read))
                matrices, biases = fit_adapters(
                    read, len(self._classes), self._embeddings, self._head, report
                )
                self.matrices = matrices.div_(len(groups)).add_(self.matrices)
                self.biases = biases.div_(len(groups)).add_(self.biases)
                self._groups_done += 1
                self._read.clear()
                del read  # before the next group takes as much memory
        yield

    def _start_from(self, state: dict[str, Tensor]) -> None:
        """Take what a checkpoint holds out of `state`. If that is empty, start from nothing."""
        self._groups_done = int(state.pop("groups_done", 0))
        self.matrices, self.biases = (state.pop(name, torch.zeros(())) for name in ("matrices", "biases"))
        self._read = [state.pop(f"read/{number}") for number in range(len(state))]

    def _gradients_at(
        self, expected_of: Callable[[Tensor], tuple[Tensor, Tensor]], states: Tensor, _: Tensor, ids: Tensor
    ) -> Tensor:
        expected, log_totals = expected_of(states)
        return torch.cat([states, self._head.weight[ids] - expected, log_totals], 1)

    def _read_passages(self, passages: Sequence[Passage], compute: PerToken) -> list[Tensor]:
        """Return a table for each passage, with the row that `compute` gives each of its tokens."""
        blocks, size = [block for passage in passages for block in passage.blocks], self._block_size
        tables: dict[int, Tensor] = {}
        for pieces, found in over_tokens(self._predictor, blocks, size, size, compute):
            parts = found.cpu().split([window.counted for _, window in pieces])
            tables.update(zip([number for number, _ in pieces], parts, strict=True))
        in_order = (tables[number] for number in range(len(blocks)))
        return [torch.cat(list(islice(in_order, len(passage.blocks)))) for passage in passages]

    @torch.no_grad()
    def score(self, texts: Sequence[str], advance: Advance) -> Scores:
        encoded, size = self.encode(texts), self._block_size
        losses_of = head_losses(self._head)

        def class_losses(states: Tensor, inputs: Tensor, targets: Tensor) -> Tensor:
            contexts, device = contexts_of(states, self._embeddings[inputs]), states.device
            losses = [
                losses_of(states + product(contexts, matrix.to(device)), targets, biases.to(device))
                for matrix, biases in zip(self.matrices, self.biases, strict=True)
            ]
            return torch.stack(losses, 1)

        rows = [text.ids for text in encoded]
        return scores_of(encoded, token_losses(self._predictor, rows, size, size // 2, advance, class_losses))

    @property
    def _adapters(self) -> dict[str, Tensor]:
        return {"matrices": self.matrices, "biases": self.biases}

    def save_state(self, path: Path) -> None:
        """Write a checkpoint, with the adapters so far and what has been read of the current group."""
        read = {f"read/{number}": table for number, table in enumerate(self._read)}
        save_file(self._adapters | read | {"groups_done": torch.tensor(self._groups_done)}, path)

    def load_state(self, path: Path) -> None:
        """Read a checkpoint, from which `train` then goes on."""
        self._resumed = _tensors_in(path)

    def save(self, folder: Path) -> None:
        save_file(self._adapters, folder / ADAPTERS)
        self._base.save_reference(folder)

    def load(self, folder: Path) -> Self:
        """Take the adapters that `save` wrote, unless the pretrained model has changed since."""
        self._base.check_reference(folder)
        saved = _tensors_in(folder / ADAPTERS)
        self.matrices, self.biases = saved["matrices"], saved["biases"]
        return self


def _as_read(passage: Passage, table: Tensor) -> ReadPassage:
    inputs = torch.tensor([token for block in passage.blocks for token in block[:-1]])
    targets = torch.tensor([token for block in passage.blocks for token in block[1:]])
    states, gradients = table[:, :-1].chunk(2, 1)
    return ReadPassage(passage.place, passage.fold, inputs, targets, states, gradients, table[:, -1])


def _tensors_in(path: Path) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in load_file(path).items()}  # lets go of the file
