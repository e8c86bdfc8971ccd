"""The perplexity of a Markov chain or a neural model. Pure."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from modeling.inference.complete import is_chain
from modeling.markov.chain import MarkovChain
from modeling.text.documents import Document, in_groups
from modeling.text.sentences import sentences_in
from workspace.core.errors import InputError

Advance = Callable[[float], None]  # is told how many words are done
GROUP = 400_000  # characters


@dataclass(frozen=True)
class Measured:
    """Losses are summed, and divided once."""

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
) -> Callable[[Iterable[Document], str, Advance], Measured]:
    """Loads the model. What it returns takes documents and their prefix."""
    if is_chain(name):
        chain = MarkovChain.load(Path(name))
        return lambda documents, _, advance: _summed(documents, lambda d: _chain_losses(chain, d, advance))

    from modeling.lm.perplexity import Scorer

    scorer = Scorer.load(name, window, stride)
    return lambda documents, prefix, advance: _summed(
        documents, lambda d: scorer.losses(d, prefix, advance), scorer.window, scorer.stride
    )


def _chain_losses(chain: MarkovChain, documents: Iterable[Document], advance: Advance) -> Iterator[Any]:
    done = 0
    for group in in_groups(documents, GROUP):
        yield chain.losses(sentences_in((document.text for document in group), chain.language))
        advance(done := done + sum(document.words for document in group))


def _summed(
    documents: Iterable[Document], losses_of: Callable[[Iterable[Document]], Iterable[Any]], *windows: int
) -> Measured:
    nats, tokens, size = 0.0, 0, 0

    def sized() -> Iterator[Document]:
        nonlocal size
        for document in documents:
            size += len(document.text.encode())
            yield document

    for losses in losses_of(sized()):
        nats, tokens = nats + float(losses.sum(dtype=float)), tokens + len(losses)
    if not tokens:
        raise InputError("The model's tokenizer finds no token in the text.")
    if not nats / tokens < 700:
        raise InputError("The model's loss is not a number, or too large to have a perplexity.")
    return Measured(nats, tokens, size, *windows)
