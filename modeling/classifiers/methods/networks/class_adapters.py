"""This module fits a linear adapter for each class to a frozen language model, in one step.

An adapter reads a token's context, and adds to the hidden state that the output layer gets. It is one natural
gradient step, with Kronecker-factored curvature, that raises the likelihood of its class's texts and lowers
that of the others. docs/reference/classifiers.md gives the formula, and docs/accuracy.md says on which texts
the constants were chosen.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from modeling.lm.kernels import outer_sum

# A covariance's diagonal is raised by this many times its median eigenvalue. The mean would depend on a few
# huge directions, which models have to very different degrees.
DAMPING = 4.0
LEAST_DAMPING = 0.05  # times the mean eigenvalue, as few tokens leave the median at zero
CONSTANT_WEIGHT = 0.05  # of a context's constant, where its two other parts together weigh 1
# The adapters are scaled to change a token's loss by roughly this many nats. A long step would favour the
# class whose adapter is smallest, which is the one with the most varied writers.
STEP = 0.03
ROUNDING = 1e-4  # of a mean square, below which a variance counts as none
TINY = 1e-12


def contexts_of(states: Tensor, embeddings: Tensor) -> Tensor:
    """Return what an adapter reads at each token: the hidden state, the token's embedding and 1."""
    return torch.cat([states, embeddings, torch.ones_like(states[:, :1])], 1)


@dataclass(frozen=True)
class Moments:
    """These sums over the training tokens are all that the adapters depend on."""

    tokens: Tensor  # (halves, classes)
    by_class: Tensor  # (halves, classes, width, context), of gradient times context
    gradients: Tensor  # (width, width)
    contexts: Tensor  # (context, context)

    @classmethod
    def empty(cls, classes: int, width: int, embedding_width: int) -> Self:
        context = width + embedding_width + 1
        squares = (torch.zeros(size, size, dtype=torch.float64) for size in (width, context))  # are inverted
        return cls(
            torch.zeros(2, classes, dtype=torch.int64), torch.zeros(2, classes, width, context), *squares
        )

    def add(self, half: int, place: int, gradients: Tensor, contexts: Tensor) -> None:
        """Add tokens of one class, from one of two halves of its texts, which keep its writers apart.

        `gradients` are those of the tokens' log probabilities, with respect to the hidden states.
        """
        self.tokens[half, place] += len(gradients)
        self.by_class[half, place] += outer_sum(gradients, contexts).cpu()
        self.gradients.add_(outer_sum(gradients, gradients).cpu())
        self.contexts.add_(outer_sum(contexts, contexts).cpu())

    def adapters(self) -> Tensor:
        """Return the adapters, (classes, width, context), which sum to 0. All classes weigh alike."""
        gradients, contexts = self.gradients / self.tokens.sum(), self.contexts / self.tokens.sum()
        left, right = _damped_inverse(gradients).float(), _context_metric(contexts, len(gradients)).float()
        gradients, contexts = gradients.float(), contexts.float()
        steps, squared_change = self._contrasts(left, right), 0.0
        for step in steps:  # one by one and in place, as there may be hundreds of classes
            step.copy_(left @ step @ right)
            squared_change += (gradients @ step * (step @ contexts)).sum().item() / len(steps)
        return steps.mul_(STEP / max(squared_change, TINY) ** 0.5)

    def _contrasts(self, left: Tensor, right: Tensor) -> Tensor:
        """Return how each class's mean gradient differs from the mean of all classes.

        What all classes share, such as being transcribed speech, must favour none of them, so the part of a
        difference that lies along the shared gradient is taken out. That gradient holds each class's own
        noise, so one half's differences are measured against the other half's.
        """
        means = self.by_class.sum(0).div_(self.tokens.sum(0).clamp(min=1)[:, None, None])
        contrasts = means.sub_(shared := means.mean(0))
        if not self.tokens.all():  # a class has a single text
            return contrasts
        sums, shares = self.by_class.flatten(2), 1 / self.tokens[:, :, None]
        centres = (shares.mT @ sums).view(2, *shared.shape) / len(means)
        others = (left @ centres.flip(0) @ right).view(2, -1, 1)
        along = (sums @ others * shares).mean(0)[:, :, None]
        length = (shared * (left @ shared @ right)).sum().clamp(min=TINY)
        return contrasts.addcmul_((along.mean() - along) / length, shared)


def _damped_inverse(covariance: Tensor, least_ridge: float = TINY) -> Tensor:
    """Invert a damped covariance, and scale that so that its vectors have a mean squared length of 1."""
    variances = torch.linalg.eigvalsh(covariance)
    ridge = max(DAMPING * variances.median().item(), LEAST_DAMPING * variances.mean().item(), least_ridge)
    inverse = torch.linalg.inv(covariance + ridge * torch.eye(len(covariance)))
    return inverse / (inverse * covariance).sum().clamp(min=1)


def _context_metric(moments: Tensor, width: int) -> Tensor:
    """Return the inner product of contexts in which states and embeddings are each centred and whitened."""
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
    return centring.T @ whitening @ centring
