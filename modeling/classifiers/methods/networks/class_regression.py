"""This module regresses passages' classes on their gradients, of which it needs only the inner products."""

import torch
from torch import Tensor, nn

from modeling.classifiers.data.folds import INNER_FOLDS

RIDGE = 0.2  # where each passage's gradient has length 1
FAINT = 0.1  # a constant that unseen passages show more faintly than this is hardly used to centre them
ROUNDING = 1e-4  # of a sum's terms, below which the sum counts as 0
TINY = 1e-12


def class_coefficients(kernel: Tensor, places: Tensor, folds: Tensor, classes: int) -> Tensor:
    """Return how much of each passage's gradient goes into each class's adapter: (classes, passages).

    `kernel` has the gradients' inner products. All classes weigh alike, and their coefficients sum to 0.
    """
    lengths = kernel.diag().clamp(min=TINY).sqrt()
    kernel = kernel / lengths.outer(lengths)
    coefficients = _solved(kernel, places, classes)
    coefficients, constant = coefficients[:, :-1], coefficients[:, -1:]
    if (kernel @ coefficients).norm() <= ROUNDING * (kernel.abs() @ coefficients.abs()).norm():
        return torch.zeros_like(coefficients.T)  # the classes have the same texts
    # A language model has no intercept, so what all texts share, such as being transcribed speech, could
    # favour a class. Enough of the constant is taken out that no class is favoured on unseen writers.
    if places.unique(return_counts=True)[1].min() > 1:
        means = _unseen_means(kernel, places, _spread(folds, places), classes)
        coefficients = coefficients - constant * means[:-1] * means[-1] / means[-1].square().clamp(
            min=FAINT**2
        )
    return coefficients.T / lengths


def _solved(kernel: Tensor, places: Tensor, classes: int) -> Tensor:
    """Regress each class on the passages, and last a constant, which picks out what they all share."""
    members = nn.functional.one_hot(places, classes).double()
    members *= len(members) / classes / members.sum(0).clamp(min=1)
    targets = torch.cat([members - members.mean(1, keepdim=True), torch.ones_like(members[:, :1])], 1)
    return torch.linalg.solve(kernel + RIDGE * torch.eye(len(kernel)), targets)


def _spread(folds: Tensor, places: Tensor) -> Tensor:
    """Cut a class that lies in one fold into several, as it can't be held out whole and still be learned."""
    folds = folds.clone()
    for place in places.unique():
        own = folds[places == place]
        if len(own.unique()) == 1:
            folds[places == place] = torch.arange(len(own)) * INNER_FOLDS // len(own) + 1
    return folds


def _unseen_means(kernel: Tensor, places: Tensor, folds: Tensor, classes: int) -> Tensor:
    """Return the mean of each regression on held-out folds, if all classes were equally common."""
    unseen = kernel.new_zeros(len(kernel), classes + 1)
    for fold in folds.unique():
        held = folds == fold
        unseen[held] = kernel[held][:, ~held] @ _solved(kernel[~held][:, ~held], places[~held], classes)
    weights = 1 / places.bincount()[places].double()
    return weights @ unseen / weights.sum()
