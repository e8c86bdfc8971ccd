"""This module splits a language model into body and head, so that a loss need not hold all logits at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from modeling.lm.activations import fuse_activations
from modeling.lm.memory import BatchLimit


@dataclass(frozen=True)
class Predictor:
    """A predictor is a network whose hidden states and output layer can be run separately.

    Rows are padded on the right and need no mask, since no position sees a later one.
    """

    network: nn.Module
    body: nn.Module  # the layers that `states` runs
    states: Callable[[Tensor], Tensor]  # (rows, positions) ids to (rows, positions, width)
    head: nn.Linear | None  # without one, the states are the logits

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @cached_property
    def limit(self) -> BatchLimit:
        """Return the limit on the tokens in a pass, for both training and scoring."""
        return BatchLimit.of_tokens(self.device)


def as_predictor(network: Any) -> Predictor:
    """Split a transformers model into body and head.

    A model stays whole if its head does more than multiply, as Gemma's and Granite's do.
    """
    fuse_activations(network)
    body, head = network.eval().base_model, network.get_output_embeddings()

    def states(ids: Tensor) -> Tensor:
        return body(input_ids=ids, use_cache=False)[0]

    def logits(ids: Tensor) -> Tensor:
        return network(input_ids=ids, use_cache=False).logits

    probe = torch.arange(4, device=network.device)[None]
    if body is not network and type(head) is nn.Linear:
        with torch.no_grad():
            hidden = states(probe)
            if hidden.shape[-1] == head.in_features and torch.equal(head(hidden), logits(probe)):
                return Predictor(network, body, states, head)
    return Predictor(network, network, logits, None)
