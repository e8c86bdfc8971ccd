"""This module holds faster ways to compute the same numbers. benchmarks/identification.py measures them."""

import ctypes
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
MOST_COPIED_BYTES = 2 * 10**9  # preparing a weight copies it, and a large model may not fit twice
HAS_ONEDNN = (
    platform.machine() == "x86_64"
    and torch.backends.mkldnn.is_available()
    and all(hasattr(torch.ops.mkldnn, op) for op in ("_linear_pointwise", "_reorder_linear_weight"))
)
# torch gives fp32 products to MKL, which leaves an AMD processor's AVX-512 idle. Without AVX-512, oneDNN wins
# only with a prepared weight and few rows, as in sampling, and is a third slower at a weight's gradient.
PREFERS_ONEDNN = HAS_ONEDNN and torch.backends.cpu.get_cpu_capability() == "AVX512"


def keep_freed_memory() -> None:
    """Tell glibc to keep freed memory.

    By default it returns each large tensor to the system, and the next tensor pays again for every page.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def _suits_onednn(weight: Tensor) -> bool:
    return HAS_ONEDNN and weight.is_cpu and weight.dtype == torch.float32


def _goes_to_onednn(weight: Tensor) -> bool:
    return weight.is_mkldnn or (PREFERS_ONEDNN and _suits_onednn(weight))


def product(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Compute rows @ weight.T + bias without gradients, through oneDNN where that is faster."""
    if _goes_to_onednn(weight):
        return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return nn.functional.linear(rows, weight, bias)


def outer_sum(left: Tensor, right: Tensor) -> Tensor:
    """Compute left.T @ right, the sum of the outer products of their rows, without gradients."""
    if _goes_to_onednn(left):  # which crawls on a slice
        return product(right.contiguous().T, left.contiguous().T).T
    return left.T @ right


def constant_product(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    """Return `product` bound to a weight that doesn't change, and that multiplies many rows at a time."""
    return _prepared_product(weight, bias) if PREFERS_ONEDNN else partial(product, weight=weight, bias=bias)


def _prepared_product(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    """Return `product` bound to a constant weight, which is laid out once as oneDNN wants it."""
    if _suits_onednn(weight):
        weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), 1024)
    return partial(product, weight=weight, bias=bias)


class _Product(torch.autograd.Function):
    """This function adds gradients to `product`."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(rows, weight)
        return product(rows, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rows, weight = ctx.saved_tensors
        needs_rows, needs_weight, needs_bias = ctx.needs_input_grad
        flat = gradient.flatten(0, -2)
        return (
            product(gradient, weight.T) if needs_rows else None,
            outer_sum(flat, rows.flatten(0, -2)) if needs_weight else None,
            flat.sum(0) if needs_bias else None,
        )


def _trainable_product(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    return lambda rows: _Product.apply(rows, weight, bias)


@contextmanager
def fast_layers(network: nn.Module, *, prepared: bool) -> Iterator[None]:
    """Send a network's fp32 linear layers on a CPU through `product`. Don't use it under autocast.

    `prepared` weights are faster once they are laid out, but can't be trained.
    """
    layers: list[Any] = [
        layer for layer in network.modules() if type(layer) in (nn.Linear, Conv1D) and layer.weight.is_cpu
    ]
    prepared = prepared and sum(layer.weight.nbytes for layer in layers) <= MOST_COPIED_BYTES
    if not prepared:
        layers = [layer for layer in layers if _goes_to_onednn(layer.weight)]
    make = _prepared_product if prepared else _trainable_product
    for layer in layers:
        layer.forward = make(layer.weight.T if isinstance(layer, Conv1D) else layer.weight, layer.bias)
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward
