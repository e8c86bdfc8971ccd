"""This module fits an adapter for each class to a frozen language model, by ridge regression.

An adapter adds a linear function of a token's context to the hidden state, and a bias to each word's logit.
While it is small, it changes a passage's loss by its product with the passage's gradient. So a regression of
the classes on the gradients gives adapters that lower their own class's loss and raise the others'.
docs/reference/classifiers.md gives the details, and docs/accuracy.md says how the constants were chosen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from modeling.lm.kernels import outer_sum, product

RIDGE = 0.2  # where each passage's gradient has length 1
WORDS_WEIGHT = 0.25  # of the words' biases in that gradient, where the linear function weighs 1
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
FAINT = 0.1  # a constant that unseen passages show more faintly than this is hardly used to centre them
MEASURED_EVERY = 32  # tokens, to measure the step
SLICE_BYTES = 2**28  # of the passages' gradients that are held at once
ROUNDING = 1e-4  # of a mean square, below which a variance counts as none
TINY = 1e-12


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
    log_totals: Tensor  # the softmax's denominators


def fit_adapters(
    passages: Sequence[ReadPassage], classes: int, embeddings: Tensor, head: nn.Linear
) -> tuple[Tensor, Tensor]:
    """Return the matrices, (classes, width, context), and the biases, (classes, vocabulary), on the CPU."""
    linear, words = _MatrixGradients(passages, embeddings.cpu()), _BiasGradients(passages, head)
    kernels = [part.kernel().double() for part in (linear, words)]
    weights = [
        weight / kernel.diag().mean().clamp(min=TINY)
        for weight, kernel in zip((1, WORDS_WEIGHT), kernels, strict=True)
    ]
    places, folds = torch.tensor([(passage.place, passage.fold) for passage in passages]).T
    shares = passage_shares(weights[0] * kernels[0] + weights[1] * kernels[1], places, folds, classes)
    matrices, changes = linear.combined((weights[0] * shares).float())
    biases = words.combined((weights[1] * shares).float())
    changes += torch.cat([biases[:, passage.targets[::MEASURED_EVERY]] for passage in passages], 1)
    scale = STEP / changes.square().mean().sqrt().clamp(min=TINY)
    return matrices.mul_(scale), biases.mul_(scale)


def passage_shares(kernel: Tensor, places: Tensor, folds: Tensor, classes: int) -> Tensor:
    """Return how much of each passage's gradient goes into each class's adapter: (classes, passages).

    `kernel` has the gradients' inner products. All classes weigh alike, and the shares sum to 0 over them.
    """
    lengths = kernel.diag().clamp(min=TINY).sqrt()
    kernel = kernel / lengths.outer(lengths)

    def solved(used: Tensor) -> Tensor:
        """Regress each class on these passages, and last a constant, which picks out what they share."""
        members = nn.functional.one_hot(places[used], classes).double()
        members *= len(members) / classes / members.sum(0).clamp(min=1)
        targets = torch.cat([members - members.mean(1, keepdim=True), torch.ones_like(members[:, :1])], 1)
        return torch.linalg.solve(kernel[used][:, used] + RIDGE * torch.eye(len(members)), targets)

    # A language model has no intercept, so what all texts share, such as being transcribed speech, could
    # favour a class. Enough of the constant is taken out that no class is favoured on unseen writers.
    unseen = kernel.new_zeros(len(kernel), classes + 1)
    for fold in folds[folds > 0].unique():
        held = folds == fold
        unseen[held] = kernel[held][:, ~held] @ solved(~held)
    weights = 1 / places.bincount()[places].double()
    means = weights @ unseen / weights.sum()
    shares = solved(torch.ones_like(places, dtype=torch.bool))
    centred = shares[:, :-1] - shares[:, -1:] * means[:-1] * means[-1] / means[-1].square().clamp(
        min=FAINT**2
    )
    return centred.T / lengths


class _MatrixGradients:
    """These are the passages' mean gradients with respect to an adapter's matrix, whitened on both sides.

    One takes megabytes, so they are computed from their tokens, a few rows at a time.
    """

    def __init__(self, passages: Sequence[ReadPassage], embeddings: Tensor) -> None:
        def contexts() -> Iterator[Tensor]:
            return (contexts_of(passage.states, embeddings[passage.inputs]) for passage in passages)

        gradients = _mean_square(passage.gradients for passage in passages)
        self._left = torch.linalg.cholesky(_damped_inverse(gradients)).float()
        self._right = _context_whitening(_mean_square(contexts()), len(gradients)).float()
        self._gradients = [passage.gradients for passage in passages]
        self._contexts = [product(own, self._right.T) for own in contexts()]

    def _slices(self) -> Iterator[Tensor]:
        """Yield some rows of every passage's gradient at a time, as (passages, rows * context)."""
        rows = max(1, SLICE_BYTES // (len(self._contexts) * self._right[0].nbytes))
        for left in self._left.T.contiguous().split(rows):
            found = left.new_empty(len(self._contexts), len(left), len(self._right))
            for own, gradients, contexts in zip(found, self._gradients, self._contexts, strict=True):
                own.copy_(outer_sum(product(gradients, left) / len(gradients), contexts))
            yield found.flatten(1)

    def kernel(self) -> Tensor:
        return torch.stack([product(found, found) for found in self._slices()]).sum(0)

    def combined(self, shares: Tensor) -> tuple[Tensor, Tensor]:
        """Return the classes' matrices, and what they change in the log probability of some tokens."""
        matrices = torch.cat([shares @ found for found in self._slices()], 1)
        matrices = matrices.view(len(shares), len(self._left), -1)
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

    def combined(self, shares: Tensor) -> Tensor:
        biases = shares.new_zeros(len(shares), self._vocabulary)
        biases[:, self._words] = shares @ self._gradients * self._scales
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
