"""This module computes GPT-2's activation, GELU with tanh, faster than transformers or torch do."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation

# As (1 + tanh(z)) / 2 is sigmoid(2z), the activation is x * sigmoid(LINEAR * x + CUBIC * x**3).
LINEAR = 2 * math.sqrt(2 / math.pi)
CUBIC = 0.044715 * LINEAR


def fuse_activations(network: nn.Module) -> None:
    """Replace transformers' GELU, which takes eight operations, with a faster one of the same formula."""
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, NewGELUActivation):
                setattr(parent, name, Gelu())


class Gelu(nn.Module):
    """This activation uses a sigmoid on a CPU, where torch's tanh takes over three times as long."""

    def forward(self, x: Tensor) -> Tensor:
        if not x.is_cpu or x.dtype != torch.float32:  # half precision would be rounded at each operation
            return nn.functional.gelu(x, approximate="tanh")
        return _TrainableGelu.apply(x) if x.requires_grad else _gate(x).mul_(x)


class _TrainableGelu(torch.autograd.Function):
    """This function takes the slope during the forward pass, and keeps nothing else."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        gate = _gate(x)
        output = gate * x
        slope = _quadratic(x, 3 * CUBIC).mul_(output)
        ctx.save_for_backward(slope.addcmul_(slope, gate, value=-1).add_(gate))
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return gradient * ctx.saved_tensors[0]


def _gate(x: Tensor) -> Tensor:
    return _quadratic(x, CUBIC).mul_(x).sigmoid_()


def _quadratic(x: Tensor, factor: float) -> Tensor:
    return torch.addcmul(x.new_tensor(LINEAR), x, x, value=factor)
