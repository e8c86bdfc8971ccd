"""This module computes each token's loss under a language model, in fp32."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from modeling.lm.kernels import PREFERS_ONEDNN, constant_product, fast_layers
from modeling.lm.predictor import Predictor
from modeling.text.batches import pad_right
from modeling.text.windows import Window, windows

CPU_TILE = 512  # words of the vocabulary whose logits stay in the cache
GPU_TILE = 16_384
LOG2_E = math.log2(math.e)
Piece = tuple[int, Window]  # of the text with this index
# It takes the (tokens, width) states, the ids last read and the target ids, and returns a row for each token.
PerToken = Callable[[Tensor, Tensor, Tensor], Tensor]


@contextmanager
def scoring(network: nn.Module) -> Iterator[None]:
    """Run a network without dropout, without gradients, and without any shortcut below fp32."""
    network.eval()
    with (
        torch.no_grad(),
        torch.backends.cudnn.flags(enabled=True, allow_tf32=False),
        fast_layers(network, prepared=PREFERS_ONEDNN),
    ):
        yield


def over_tokens(
    predictor: Predictor, texts: Sequence[Sequence[int]], size: int, stride: int, compute: PerToken
) -> Iterator[tuple[list[Piece], Tensor]]:
    """Read the texts in windows, and yield each batch's windows with what `compute` makes of their tokens.

    Every id but a text's first is a target once. Use it within `scoring`.
    """
    pieces = [(n, window) for n, ids in enumerate(texts) for window in windows(len(ids) - 1, size, stride)]
    device = predictor.device

    def read(batch: list[int]) -> Tensor:
        chosen = [pieces[place] for place in batch]
        ids = torch.tensor(pad_right([texts[n][w.start : w.end + 1] for n, w in chosen], 0), device=device)
        counted = torch.zeros(len(chosen), ids.shape[1] - 1, dtype=torch.bool)
        for row, (_, window) in zip(counted, chosen, strict=True):
            row[window.end - window.start - window.counted : window.end - window.start] = True
        counted, inputs = counted.to(device), ids[:, :-1]
        return compute(predictor.states(inputs)[counted], inputs[counted], ids[:, 1:][counted])

    for batch, found in predictor.limit.in_batches([w.end - w.start for _, w in pieces], read):
        yield [pieces[place] for place in batch], found


def token_losses(
    predictor: Predictor,
    texts: Sequence[Sequence[int]],
    size: int,
    stride: int,
    advance: Callable[[float], None] = lambda share: None,
    losses_of: PerToken | None = None,
) -> list[NDArray[np.float32]]:
    """Return, for each text, the loss in nats of every id but the first. `advance` is told the share done.

    `losses_of` stands in for the predictor's head, and may give a token several losses.
    """
    parts: list[dict[int, NDArray[np.float32]]] = [{} for _ in texts]  # by their windows' ends
    done, total = 0, sum(len(ids) - 1 for ids in texts)
    predictor.network.eval()
    with scoring(predictor.body):
        for pieces, found in over_tokens(predictor, texts, size, stride, losses_of or _own_losses(predictor)):
            for (n, window), part in zip(
                pieces, found.cpu().split([w.counted for _, w in pieces]), strict=True
            ):
                parts[n][window.end] = part.numpy()
            done += len(found)
            advance(done / total)
    return [np.concatenate([own[end] for end in sorted(own)] or [np.empty(0, np.float32)]) for own in parts]


def _own_losses(predictor: Predictor) -> PerToken:
    if predictor.head is None:
        return lambda logits, _, targets: nn.functional.cross_entropy(logits, targets, reduction="none")
    losses_of = head_losses(predictor.head)
    return lambda states, _, targets: losses_of(states, targets)


def head_losses(head: nn.Linear) -> Callable[..., Tensor]:
    """Return a function from (tokens, width) states and their targets to (tokens,) losses.

    Its third argument, if any, is added to the logits: (vocabulary,).
    """
    weight, bias = head.weight, head.bias
    tiles = [constant_product(*tile) for tile in _tiles(head)]

    def losses(states: Tensor, targets: Tensor, shifts: Tensor | None = None) -> Tensor:
        totals, start = [], 0
        for tile in tiles:
            logits = tile(states)
            if shifts is not None:
                logits += shifts[start : (start := start + logits.shape[1])]
            top = logits.amax(-1, keepdim=True)
            totals.append(_exp_below(top, logits).sum(-1).log_() + top[:, 0])
        target_logits = (states * weight[targets]).sum(-1)
        target_logits += sum(added[targets] for added in (bias, shifts) if added is not None)
        return torch.stack(totals).logsumexp(0) - target_logits

    return losses


def expected_embeddings(head: nn.Linear) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
    """Return a function from (tokens, width) states to the head's rows, averaged by their probabilities.

    It also returns the log of the softmax's denominator, (tokens, 1).
    """
    tiles = [
        (constant_product(weight, bias), constant_product(weight.T, None)) for weight, bias in _tiles(head)
    ]

    def expected(states: Tensor) -> tuple[Tensor, Tensor]:
        top = states.new_full((len(states), 1), -torch.inf)
        mass, total = torch.zeros_like(top), torch.zeros_like(states)
        for logits_of, sum_of in tiles:
            logits = logits_of(states)
            before, top = top, top.maximum(logits.amax(-1, keepdim=True))
            weights, kept = _exp_below(top, logits), (before - top).exp()
            mass = mass * kept + weights.sum(-1, keepdim=True)
            total.mul_(kept).add_(sum_of(weights))
        return total / mass, top + mass.log()

    return expected


def _exp_below(top: Tensor, logits: Tensor) -> Tensor:
    """Overwrite the logits with exp(logits - top). A power of two takes half the time on an AMD processor."""
    return torch.add(top * -LOG2_E, logits, alpha=LOG2_E, out=logits).exp2_()


def _tiles(head: nn.Linear) -> list[tuple[Tensor, Tensor | None]]:
    """Return the head's weight and bias in pieces, so that no more than one piece's logits are held."""
    size = CPU_TILE if head.weight.is_cpu else GPU_TILE
    return [
        (head.weight[start : start + size], None if head.bias is None else head.bias[start : start + size])
        for start in range(0, head.out_features, size)
    ]
