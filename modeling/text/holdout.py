"""Dividing a source into text to train on and text to hold out, without holding either in memory."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

import numpy as np

from modeling.text.documents import Document
from workspace.core.errors import InputError

LOTS = 2**20
PASSAGES = 100  # that the held-out text is drawn in, if the source is neither very small nor very large
PASSAGE_WORDS = (50, 3000)


@dataclass(frozen=True)
class Holdout:
    """Each passage draws a lot by its text and the seed, so copies of one stay together."""

    seed: int
    words: int  # that a passage has, before it ends with its paragraph
    highest: int = -1  # the lots up to this one are held out

    @classmethod
    def drawn(cls, documents: Iterable[Document], words: int, share: float, seed: int, name: str) -> Self:
        """The fewest lots that hold `share` of the source's `words`."""
        rule = cls(seed, int(np.clip(words * share / PASSAGES, *PASSAGE_WORDS)))
        by_lot = np.zeros(LOTS, np.int64)
        for document in documents:
            for passage, size in rule._passages(document.text):
                by_lot[rule._lot(passage)] += size
        totals = by_lot.cumsum()
        highest = int(totals.searchsorted(share * totals[-1]))
        if 2 * totals[highest] > totals[-1]:
            raise InputError(
                f'"{name}" has too few different paragraphs to hold some out. Bring more text, with a '
                "paragraph or a sentence to a line."
            )
        return replace(rule, highest=highest)

    def divide(self, documents: Iterable[Document]) -> Iterator[tuple[bool, Document]]:
        """Whether each part is held out. The text on either side of a gap becomes a document of its own."""
        for document in documents:
            passages = (passage for passage, _ in self._passages(document.text))
            for held_out, run in groupby(passages, lambda passage: self._lot(passage) <= self.highest):
                yield held_out, replace(document, text="\n".join(run))

    def training(self, documents: Iterable[Document]) -> Iterator[Document]:
        return (part for held_out, part in self.divide(documents) if not held_out)

    def held_out(self, documents: Iterable[Document]) -> Iterator[Document]:
        return (part for held_out, part in self.divide(documents) if held_out)

    def _passages(self, text: str) -> Iterator[tuple[str, int]]:
        paragraphs, size = [], 0
        for paragraph in text.split("\n"):
            paragraphs.append(paragraph)
            size += paragraph.count(" ") + 1
            if size >= self.words:
                yield "\n".join(paragraphs), size
                paragraphs, size = [], 0
        if paragraphs:
            yield "\n".join(paragraphs), size

    def _lot(self, passage: str) -> int:
        digest = hashlib.blake2b(f"{self.seed}/{passage}".encode(), digest_size=8).digest()
        return int.from_bytes(digest) % LOTS


@dataclass(frozen=True)
class Side:
    """One source's training text or held-out text."""

    prefix: str
    documents: Callable[[], Iterable[Document]]
