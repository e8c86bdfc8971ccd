"""The loss that a language model is trained on."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from modeling.lm.device import tokens_per_pass
from modeling.lm.kernels import product
from modeling.lm.predictor import Predictor
from modeling.lm.training import Pass
from modeling.text.batches import batches_by_length, padded

CHUNK = 1024  # tokens whose logits are held at once
PADDING = -1  # not the end-of-text id, which is a target like any other


def next_token_passes(predictor: Predictor, blocks: Sequence[Sequence[int]]) -> list[Pass]:
    """One step's blocks, in as many passes as the device needs."""
    lengths = [len(block) - 1 for block in blocks]
    return [
        Pass(partial(_summed_loss, predictor, [blocks[n] for n in batch]), sum(lengths[n] for n in batch))
        for batch in batches_by_length(lengths, tokens_per_pass(predictor.device))
    ]


def _summed_loss(predictor: Predictor, blocks: Sequence[Sequence[int]]) -> Tensor:
    ids = torch.tensor(padded(blocks, PADDING), device=predictor.device)
    real = ids[:, 1:] != PADDING
    states, targets = predictor.states(ids[:, :-1].clamp(min=0))[real], ids[:, 1:][real]
    if predictor.head is None:
        return nn.functional.cross_entropy(states.float(), targets, reduction="sum")
    return _HeadLoss.apply(states, predictor.head.weight, predictor.head.bias, targets)


class _HeadLoss(torch.autograd.Function):
    """The head and the cross-entropy as one. Gradients are taken on the way, so no logits are kept."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, bias: Tensor | None, targets: Tensor) -> Tensor:
        kind = states.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else weight.dtype
        loss, for_states = weight.new_zeros(()), []
        for_weight = for_bias = None
        with torch.autocast(kind, enabled=False):
            weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
            for rows, right in zip(states.to(dtype).split(CHUNK), targets.split(CHUNK), strict=True):
                logs = product(rows, weight, bias).log_softmax(-1, dtype=torch.float32)
                places = torch.arange(len(right), device=right.device), right
                loss -= logs[places].sum()
                logs.exp_()[places] -= 1  # now the slope of the loss at each logit
                slope = logs.to(dtype)
                for_states.append(product(slope, weight.T))
                if ctx.needs_input_grad[1]:
                    for_weight = _added(for_weight, product(rows.T, slope.T).T)
                if ctx.needs_input_grad[2]:
                    for_bias = _added(for_bias, logs.sum(0))
        ctx.slopes = torch.cat(for_states).float(), for_weight, for_bias
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        slopes = [None if slope is None else slope.mul_(scale) for slope in ctx.slopes]
        del ctx.slopes
        return *slopes, None


def _added(total: Tensor | None, more: Tensor) -> Tensor:
    return (
        more.to(torch.float32, memory_format=torch.contiguous_format) if total is None else total.add_(more)
    )
