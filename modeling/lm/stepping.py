"""This module steps a model through a batch of growing rows, one token at a time, with its cache."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor

from modeling.lm.loading import LanguageModel
from workspace.core.errors import InputError


@dataclass(frozen=True)
class Reading:
    """A reading is what a model has been given of a batch's rows, which are padded on the left."""

    model: LanguageModel
    ids: Tensor  # (rows, positions)
    mask: Tensor
    cache: Any = None  # a model without one reads everything again
    cached: int = 0  # positions

    @classmethod
    def of(cls, model: LanguageModel, rows: Sequence[list[int]]) -> Self:
        """Start with these rows of token ids, none of which has been read yet."""
        width, device = max(map(len, rows)), model.network.device
        ids = [[0] * (width - len(row)) + row for row in rows]
        mask = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
        return cls(model, torch.tensor(ids, device=device), torch.tensor(mask, device=device))

    def next_logits(self) -> tuple[Tensor, Self]:
        """Return the logits of the next token, (rows, vocabulary), and the reading with all of it cached."""
        model, ids, mask = self.model, self.ids[:, self.cached :], self.mask
        positions = (mask.cumsum(-1) - 1).clamp(min=0)[:, self.cached :]
        cache_name = "cache" if "cache" in model.arguments else "state"  # as RWKV calls it
        optional = {"position_ids": positions, "logits_to_keep": 1, cache_name: self.cache}
        output = model.network(
            input_ids=ids,
            attention_mask=mask if model.takes_padding else None,  # or else no row is padded
            use_cache=True,
            **{name: value for name, value in optional.items() if name in model.arguments},
        )
        logits = output.logits[:, -1].float()
        if logits.amax().isnan():
            raise InputError("The model's output is not a number. Try another dtype, such as float32.")
        cache = output.get(cache_name) if cache_name in model.arguments else None
        return logits, self if cache is None else replace(self, cache=cache, cached=mask.shape[1])

    def followed_by(self, tokens: Sequence[int]) -> Self:
        """Return the reading with one more token in each row."""
        column = self.ids.new_tensor(tokens)[:, None]
        mask = torch.cat([self.mask, torch.ones_like(column)], 1)
        return replace(self, ids=torch.cat([self.ids, column], 1), mask=mask)

    def of_rows(self, rows: list[int]) -> Self:
        """Return the reading of these rows alone. The cache is changed in place."""
        if not hasattr(self.cache, "reorder_cache"):  # RWKV's and xLSTM's can't drop rows
            return replace(self, ids=self.ids[rows], mask=self.mask[rows], cache=None, cached=0)
        self.cache.reorder_cache(self.ids.new_tensor(rows))
        return replace(self, ids=self.ids[rows], mask=self.mask[rows])
