"""This module fits an adapter for each class to a frozen language model, by ridge regression.

An adapter adds a linear function of a token's context to the hidden state, and a bias to each word's logit.
While it is small, it changes a passage's loss by its product with the passage's gradient. So a regression of
the classes on the gradients gives adapters that lower their own class's loss and raise the others'.
docs/reference/classifiers.md gives the details, and docs/accuracy.md says how the constants were chosen.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import torch
from torch import Tensor, nn

from modeling.classifiers.methods.networks.class_regression import TINY, class_coefficients
from modeling.lm.kernels import outer_sum, product

WORDS_WEIGHT = 0.25  # of the words' biases in a passage's gradient, where the matrix weighs 1
# A word's gradient is divided by (its count + RARE) ** WORD_POWER. A power of 0.5 would be whitening.
RARE, WORD_POWER = 3, 0.35
# A covariance's diagonal is raised by this many times its median eigenvalue. The mean would depend on a few
# huge directions, which models have to very different degrees.
DAMPING = 4.0
LEAST_DAMPING = 0.05  # times the mean eigenvalue, as few tokens leave the median at zero
CONSTANT_WEIGHT = 0.05  # of a context's constant, where its two other parts together weigh 1
# The adapters are scaled to change a token's loss by roughly this many nats. A long step would favour the
# class whose adapter is smallest.
STEP = 0.03
MEASURED_EVERY = 32  # tokens, to measure the step
SLICE_BYTES = 2**28  # of the passages' gradients that are held at once
ROUNDING = 1e-4  # of a mean square, below which a variance counts as none


def contexts_of(states: Tensor, embeddings: Tensor) -> Tensor:
    """Return what an adapter reads at each token: the hidden state, the token's embedding and 1."""
    return torch.cat([states, embeddings, torch.ones_like(states[:, :1])], 1)


@dataclass(frozen=True)
class ReadPassage:
    """This is what the frozen model made of a passage's tokens. Each tensor has a row for each token."""

    place: int  # of its class
    fold: int  # which keeps its class's writers apart
    inputs: Tensor
    targets: Tensor
    states: Tensor
    gradients: Tensor  # of the targets' log probabilities, with respect to the states
    log_totals: Tensor  # the logs of the softmax's denominators


def fit_adapters(
    passages: Sequence[ReadPassage],
    classes: int,
    embeddings: Tensor,
    head: nn.Linear,
    pause: Callable[[], None],
) -> tuple[Tensor, Tensor]:
    """Return the matrices, (classes, width, context), and the biases, (classes, vocabulary), on the CPU.

    This can take minutes, so it calls `pause` now and then.
    """
    linear, words = _MatrixGradients(passages, embeddings.cpu(), pause), _BiasGradients(passages, head)
    kernels = [part.kernel().double() for part in (linear, words)]
    weights = [
        weight / kernel.diag().mean().clamp(min=TINY)
        for weight, kernel in zip((1, WORDS_WEIGHT), kernels, strict=True)
    ]
    places, folds = torch.tensor([(passage.place, passage.fold) for passage in passages]).T
    coefficients = class_coefficients(
        weights[0] * kernels[0] + weights[1] * kernels[1], places, folds, classes
    )
    matrices, changes = linear.combined((weights[0] * coefficients).float())
    biases = words.combined((weights[1] * coefficients).float())
    changes += torch.cat([biases[:, passage.targets[::MEASURED_EVERY]] for passage in passages], 1)
    scale = STEP / changes.square().mean().sqrt().clamp(min=TINY)
    return matrices.mul_(scale), biases.mul_(scale)


class _MatrixGradients:
    """These are the passages' mean gradients with respect to an adapter's matrix, whitened on both sides.

    One takes megabytes, so they are computed from their tokens, a few rows at a time.
    """

    def __init__(
        self, passages: Sequence[ReadPassage], embeddings: Tensor, pause: Callable[[], None]
    ) -> None:
        def contexts() -> Iterator[Tensor]:
            return (contexts_of(passage.states, embeddings[passage.inputs]) for passage in passages)

        self._pause = pause
        covariance = _mean_square(passage.gradients for passage in passages)
        self._left = torch.linalg.cholesky(_damped_inverse(covariance)).float()
        self._right = _context_whitening(_mean_square(contexts()), len(covariance)).float()
        self._gradients = [passage.gradients for passage in passages]
        self._contexts = [product(own, self._right.T) for own in contexts()]

    def _slices(self) -> Iterator[Tensor]:
        """Yield some rows of every passage's gradient at a time, as (passages, rows * context)."""
        rows = max(1, SLICE_BYTES // (len(self._contexts) * self._right[0].nbytes))
        for left in self._left.T.contiguous().split(rows):
            self._pause()
            found = left.new_empty(len(self._contexts), len(left), len(self._right))
            for own, gradients, contexts in zip(found, self._gradients, self._contexts, strict=True):
                own.copy_(outer_sum(product(gradients, left) / len(gradients), contexts))
            yield found.flatten(1)

    def kernel(self) -> Tensor:
        return reduce(Tensor.add_, (product(found, found) for found in self._slices()))

    def combined(self, coefficients: Tensor) -> tuple[Tensor, Tensor]:
        """Return the classes' matrices, and what they change in the log probability of some tokens."""
        matrices = torch.cat([coefficients @ found for found in self._slices()], 1)
        matrices = matrices.view(len(coefficients), len(self._left), -1)
        gradients, contexts = (
            torch.cat([own[::MEASURED_EVERY] for own in part]) for part in (self._gradients, self._contexts)
        )
        changes = []
        for matrix in matrices:  # one by one and in place, as there may be hundreds of classes
            half_done = self._left @ matrix
            changes.append((gradients * product(contexts, half_done)).sum(1))
            matrix.copy_(half_done @ self._right.T)
        return matrices, torch.stack(changes)


class _BiasGradients:
    """These are the passages' mean gradients with respect to the biases of words that two of them have.

    A word's is how often it occurs, less how often the model expected it.
    """

    def __init__(self, passages: Sequence[ReadPassage], head: nn.Linear) -> None:
        self._vocabulary = size = head.out_features
        spread = torch.cat([passage.targets.unique() for passage in passages]).bincount(minlength=size)
        self._words = words = (spread >= 2).nonzero()[:, 0]
        weight, bias = head.weight[words].cpu(), 0 if head.bias is None else head.bias[words].cpu()
        counts = torch.stack([passage.targets.bincount(minlength=size)[words] for passage in passages])
        expected = torch.stack(
            [(p.states @ weight.T + bias - p.log_totals[:, None]).exp_().sum(0) for p in passages]
        )
        tokens = torch.tensor([[len(passage.targets)] for passage in passages])
        self._scales = (counts.sum(0) + RARE) ** -WORD_POWER
        self._gradients = (counts - expected) / tokens * self._scales

    def kernel(self) -> Tensor:
        return self._gradients @ self._gradients.T

    def combined(self, coefficients: Tensor) -> Tensor:
        biases = coefficients.new_zeros(len(coefficients), self._vocabulary)
        biases[:, self._words] = coefficients @ self._gradients * self._scales
        return biases


def _mean_square(parts: Iterator[Tensor]) -> Tensor:
    """Return the mean outer product of the parts' rows with themselves, in the precision to invert it in."""
    first = next(parts)
    total, rows = outer_sum(first, first).double(), len(first)
    for part in parts:
        total += outer_sum(part, part)
        rows += len(part)
    return total / rows


def _damped_inverse(covariance: Tensor, least_ridge: float = TINY) -> Tensor:
    """Invert a damped covariance, and scale that so that its vectors have a mean squared length of 1."""
    variances = torch.linalg.eigvalsh(covariance)
    least_ridge = max(least_ridge, -2 * variances.min().item())  # rounding can make a variance negative
    ridge = max(DAMPING * variances.median().item(), LEAST_DAMPING * variances.mean().item(), least_ridge)
    inverse = torch.linalg.inv(covariance + ridge * torch.eye(len(covariance)))
    return inverse / (inverse * covariance).sum().clamp(min=1)


def _context_whitening(moments: Tensor, width: int) -> Tensor:
    """Return the matrix that centres and whitens the state and the embedding in a row of contexts."""
    mean = moments[-1, :-1]
    covariance = moments[:-1, :-1] - mean.outer(mean)
    # Texts of one token all have the same context, and their covariance is only rounding.
    rounding = ROUNDING * moments.diag()[:-1]
    whitening = torch.block_diag(
        _damped_inverse(covariance[:width, :width], rounding[:width].mean().item() + TINY) / 2,
        _damped_inverse(covariance[width:, width:], rounding[width:].mean().item() + TINY) / 2,
        moments.new_tensor(CONSTANT_WEIGHT),
    )
    centring = torch.eye(len(moments), dtype=moments.dtype)
    centring[:-1, -1] = -mean
    return centring.T @ torch.linalg.cholesky(whitening)
