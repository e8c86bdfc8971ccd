"""A causal model's summed loss over documents."""

from collections.abc import Callable, Iterable, Iterator
from typing import Self

import numpy as np

from modeling.lm.device import find_device
from modeling.lm.kernels import keep_freed_memory
from modeling.lm.loading import LanguageModel, load_model, positions_of, start_id
from modeling.lm.predictor import as_predictor
from modeling.lm.scoring import token_losses
from modeling.lm.tokenizing import encoded
from modeling.text.documents import Document, in_groups
from workspace.core.errors import InputError

GROUP = 400_000  # characters scored together, so that windows of like length share a batch
LONGEST_DEFAULT = 2048  # of a model that records no block size; some claim contexts that no memory holds


class Scorer:
    def __init__(self, model: LanguageModel, window: int | None = None, stride: int | None = None) -> None:
        keep_freed_memory()
        config = model.network.config
        self.window = window or getattr(
            config, "trained_block_size", min(positions_of(config), LONGEST_DEFAULT)
        )
        self.stride = stride or self.window
        if self.window > model.context:
            raise InputError(f"Window: the model reads at most {model.context:,} tokens at once.")
        if self.stride > self.window:
            raise InputError(f"Stride: more than the window of {self.window:,} would skip tokens.")
        self.model, self._predictor = model, as_predictor(model.network)

    @classmethod
    def load(cls, name: str, window: int | None = None, stride: int | None = None) -> Self:
        return cls(load_model(name, find_device(), fp32=True), window, stride)

    def losses(
        self,
        documents: Iterable[Document],
        prefix: str = "",
        advance: Callable[[float], None] = lambda _: None,
    ) -> Iterator[np.ndarray]:
        """Of each document's tokens. The start token and the prefix are read, and not counted.

        `advance` is told how many words are done.
        """
        start, done = start_id(self.model.tokenizer), 0
        for group in in_groups(documents, GROUP):
            parts, words = list(encoded(self.model.tokenizer, group, prefix)), sum(d.words for d in group)
            found = token_losses(
                self._predictor,
                [[start, *lead, *text] for lead, text in parts],
                self.window,
                self.stride,
                lambda share: advance(done + share * words),  # noqa: B023  (called within this turn)
            )
            yield from (losses[len(lead) :] for (lead, _), losses in zip(parts, found, strict=True))
            done += words
