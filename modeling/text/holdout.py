"""This module divides a source into training text and held-out text, without holding either in memory."""

import hashlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import Self

from modeling.text.batches import groups_by_size
from modeling.text.documents import Document, count_words
from workspace.core.errors import InputError

BUCKETS = 2**20
PASSAGES = 100  # make up the held-out text, if the source is neither very small nor very large
MIN_PASSAGE, MAX_PASSAGE = 50, 3000  # words


@dataclass(frozen=True)
class Holdout:
    """A holdout is the rule that decides which passages of a source are held out.

    Each passage is hashed with the seed into a bucket, so copies of a passage end up on the same side.
    """

    seed: int
    words: int  # a passage ends with the paragraph that brings it to this many
    highest: int = -1  # the buckets up to this one are held out

    @classmethod
    def drawn(cls, documents: Iterable[Document], words: int, share: float, seed: int, name: str) -> Self:
        """Return the rule with the fewest buckets that hold `share` of the source's `words`."""
        rule = cls(seed, min(max(int(words * share / PASSAGES), MIN_PASSAGE), MAX_PASSAGE))
        bucket_words = [0] * BUCKETS
        for document in documents:
            for passage in rule._passages(document.text):
                bucket_words[rule._bucket(passage)] += count_words(passage)
        totals = list(accumulate(bucket_words))
        highest = bisect_left(totals, share * totals[-1])
        if 2 * totals[highest] > totals[-1]:
            raise InputError(
                f'"{name}" has too few different paragraphs to hold some out. Bring more text, with a '
                "paragraph or a sentence to a line."
            )
        return replace(rule, highest=highest)

    def divide(self, documents: Iterable[Document]) -> Iterator[tuple[bool, Document]]:
        """Yield the parts of the documents, each with whether it is held out.

        The text on either side of a gap becomes a document of its own.
        """
        for document in documents:
            passages = self._passages(document.text)
            for held_out, run in groupby(passages, lambda passage: self._bucket(passage) <= self.highest):
                yield held_out, replace(document, text="\n".join(run))

    def training(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Yield the parts of the documents that are trained on."""
        return (part for held_out, part in self.divide(documents) if not held_out)

    def held_out(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Yield the parts of the documents that are held out."""
        return (part for held_out, part in self.divide(documents) if held_out)

    def _passages(self, text: str) -> Iterator[str]:
        return map("\n".join, groups_by_size(text.split("\n"), count_words, self.words))

    def _bucket(self, passage: str) -> int:
        digest = hashlib.blake2b(f"{self.seed}/{passage}".encode(), digest_size=8).digest()
        return int.from_bytes(digest) % BUCKETS


@dataclass(frozen=True)
class Side:
    """A side is either the training text or the held-out text of one source, with the source's prefix."""

    prefix: str
    documents: Callable[[], Iterable[Document]]
