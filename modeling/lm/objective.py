"""This module computes the next-token loss that a language model is trained on."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from modeling.lm.kernels import outer_sum, product
from modeling.lm.loop import Batch
from modeling.lm.predictor import Predictor
from modeling.text.batches import pad_right

CHUNK = 1024  # tokens whose logits are held at once
PADDING = -1  # not the end-of-text id, which is a target like any other


def next_token_batch(predictor: Predictor, blocks: Sequence[Sequence[int]]) -> Batch:
    """Return one step's blocks as a batch whose loss is that of predicting each next token."""
    lengths = [len(block) - 1 for block in blocks]
    return Batch(
        lengths,
        lambda rows: _summed_loss(predictor, [blocks[n] for n in rows]),
        sum(lengths),
        predictor.limit,
    )


def _summed_loss(predictor: Predictor, blocks: Sequence[Sequence[int]]) -> Tensor:
    ids = torch.tensor(pad_right(blocks, PADDING), device=predictor.device)
    real = ids[:, 1:] != PADDING
    states, targets = predictor.states(ids[:, :-1].clamp(min=0))[real], ids[:, 1:][real]
    if predictor.head is None:
        return nn.functional.cross_entropy(states.float(), targets, reduction="sum")
    return _HeadLoss.apply(states, predictor.head.weight, predictor.head.bias, targets)


class _HeadLoss(torch.autograd.Function):
    """This function fuses the output layer with the cross-entropy.

    It takes the gradients during the forward pass, so that no logits need to be kept.
    """

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, bias: Tensor | None, targets: Tensor) -> Tensor:
        kind = states.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else weight.dtype
        loss, state_grads = weight.new_zeros(()), []
        weight_grad = bias_grad = None
        with torch.autocast(kind, enabled=False):
            weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
            for rows, labels in zip(states.to(dtype).split(CHUNK), targets.split(CHUNK), strict=True):
                logits = product(rows, weight, bias).float()
                places = torch.arange(len(labels), device=labels.device), labels
                below_top = logits.amax(-1) - logits[places]
                shares = torch.softmax(logits, -1, out=logits)
                loss += (below_top - shares.amax(-1).log()).sum()  # the target's own share may round to 0
                shares[places] -= 1  # now the gradient of the loss at each logit
                gradient = shares.to(dtype)
                state_grads.append(product(gradient, weight.T))
                if ctx.needs_input_grad[1]:
                    weight_grad = _accumulate(weight_grad, outer_sum(gradient, rows))
                if ctx.needs_input_grad[2]:
                    bias_grad = _accumulate(bias_grad, shares.sum(0))
        ctx.gradients = torch.cat(state_grads).float(), weight_grad, bias_grad
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        gradients = [None if gradient is None else gradient.mul_(scale) for gradient in ctx.gradients]
        del ctx.gradients
        return *gradients, None


def _accumulate(total: Tensor | None, more: Tensor) -> Tensor:
    if total is None:
        return more.to(torch.float32, memory_format=torch.contiguous_format)
    return total.add_(more)
