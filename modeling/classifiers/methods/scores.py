"""This module defines the scores that a model gives texts, and combines those of several models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]


@dataclass(frozen=True)
class Tokens:
    """These are the losses of every token of some texts, end to end."""

    counts: Integers  # (texts,)
    ends: Integers  # (tokens,): where each stops in its text, in characters
    losses: Floats  # (tokens, classes), in nats

    def of_text(self, text: int) -> tuple[Integers, Floats]:
        """Return the token ends and the losses of the text at this place."""
        start = int(self.counts[:text].sum())
        return self.ends[start : start + self.counts[text]], self.losses[start : start + self.counts[text]]

    def means(self, values: Floats) -> Floats:
        """Average a row of values for each token over each text."""
        sums = np.add.reduceat(values, np.cumsum(self.counts) - self.counts, dtype=np.float64)
        return sums / self.counts[:, None]


@dataclass(frozen=True)
class Scores:
    """These are each text's score for each class."""

    values: Floats  # (texts, classes). The highest wins, so a language model's is minus its mean loss
    tokens: Tokens | None = None
    noise: Floats | None = None  # (texts,), with two classes: the standard error of their difference

    @classmethod
    def of_tokens(cls, tokens: Tokens) -> Self:
        """Build language models' scores from their token losses."""
        noise = None
        if tokens.losses.shape[1] == 2:
            gaps = np.diff(tokens.losses)
            noise = np.sqrt(tokens.means(gaps**2)[:, 0] / tokens.counts)
        return cls(-tokens.means(tokens.losses), tokens, noise)

    @property
    def winners(self) -> Integers:
        """Return each text's predicted class. A tie goes to the first class."""
        return self.values.argmax(axis=1)


def equal_class_weights(labels: ArrayLike) -> Floats:
    """Return a weight for each text, such that every class weighs the same and the mean is 1."""
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return len(classes) / len(sizes) / sizes[classes]


def side_by_side(parts: Sequence[Scores]) -> Scores:
    """Join the scores of a model for each class into one table. A single model's stay as they are."""
    if len(parts) == 1:
        return parts[0]
    tokens = [part.tokens for part in parts if part.tokens]
    if not tokens:
        return Scores(np.hstack([part.values for part in parts]))
    return Scores.of_tokens(Tokens(tokens[0].counts, tokens[0].ends, np.hstack([t.losses for t in tokens])))


def ensemble_of(members: Sequence[Scores]) -> Scores:
    """Average the members' scores, standardised within each text, so that nothing is fitted on test texts.

    A single member's scores stay as they are.
    """
    if len(members) == 1:
        return members[0]
    return Scores(np.mean([_standardised(member) for member in members], axis=0))


def _standardised(scores: Scores) -> Floats:
    centred = scores.values - scores.values.mean(axis=1, keepdims=True)
    # Two scores' own deviation would make them +1 and -1, and every disagreement a tie.
    spread = centred.std(axis=1) if scores.noise is None else scores.noise
    return centred / np.where(spread > 0, spread, 1)[:, None]
