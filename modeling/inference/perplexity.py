"""This module measures the perplexity of a Markov chain or a neural model."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from modeling.markov.folder import is_chain
from modeling.text.documents import Document, in_groups
from modeling.text.sentences import sentences_in
from workspace.core.errors import InputError

Progress = Callable[[float], None]
# Returns arrays of losses for a group of documents with a prefix, and reports the share that is done.
Score = Callable[[list[Document], str, Progress], Iterable[Any]]
GROUP_SIZE = 400_000  # characters scored together, so that windows of similar length share a batch


@dataclass(frozen=True)
class Measurement:
    """A measurement holds a model's total loss on a text, from which its perplexity follows.

    Losses are summed over the whole text and divided once.
    """

    nats: float
    tokens: int
    size: int  # of the text in UTF-8
    window: int | None = None  # a chain has none
    stride: int | None = None

    @property
    def perplexity(self) -> float:
        return math.exp(self.nats / self.tokens)

    @property
    def bits_per_byte(self) -> float:
        return self.nats / math.log(2) / self.size


def measurer_for(
    name: str, window: int | None = None, stride: int | None = None
) -> Callable[..., Measurement]:
    """Load a model, and return a function that measures it on documents.

    That function takes the documents, their prefix, and optionally a callback for the number of words done.
    """
    if is_chain(name):
        from modeling.markov.chain import MarkovChain

        chain = MarkovChain.load(Path(name))

        def score(documents: list[Document], *_: object) -> list[Any]:
            return [chain.losses(sentences_in((document.text for document in documents), chain.language))]

        return partial(_measure, score, ())

    from modeling.lm.perplexity import Scorer

    scorer = Scorer(name, window, stride)
    return partial(_measure, scorer.losses, (scorer.window, scorer.stride))


def _measure(
    score: Score,
    window_and_stride: tuple[int, ...],
    documents: Iterable[Document],
    prefix: str,
    report_words: Progress = lambda _: None,
) -> Measurement:
    nats, tokens, size, done = 0.0, 0, 0, 0
    for group in in_groups(documents, GROUP_SIZE):
        words = sum(document.words for document in group)
        # The callback is only called within this turn of the loop.
        for losses in score(group, prefix, lambda share: report_words(done + share * words)):  # noqa: B023
            nats, tokens = nats + float(losses.sum(dtype=float)), tokens + len(losses)
        size += sum(len(document.text.encode()) for document in group)
        report_words(done := done + words)
    if not tokens:
        raise InputError("The model's tokenizer finds no token in the text.")
    if not nats / tokens < 700:
        raise InputError("The model's loss is not a number, or too large to have a perplexity.")
    return Measurement(nats, tokens, size, *window_and_stride)
