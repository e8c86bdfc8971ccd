"""This module tells whether a model was trained on a text, from the fingerprints of the text's sentences."""

import hashlib
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

FEWEST_WORDS = 8  # shorter sentences recur by chance
WARNED_FROM = 0.01  # a stray quotation is no leak
BREAK = re.compile(r"[.!?…。！？\n]")
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+")  # in Chinese and Japanese, each character
CHUNK = 8 * 1024**2  # bytes


def fingerprints(text: str) -> bytes:
    """Return eight bytes for each long sentence, which ignore its case, spacing and inner punctuation."""
    return b"".join(map(_fingerprint, _long_sentences(text)))


def _long_sentences(text: str) -> Iterator[list[str]]:
    return (words for words in map(WORD.findall, BREAK.split(text.casefold())) if len(words) >= FEWEST_WORDS)


def _fingerprint(words: list[str]) -> bytes:
    return hashlib.blake2b(" ".join(words).encode(), digest_size=8).digest()


def _stored_among(wanted: set[int], files: Iterable[IO[bytes]]) -> set[int]:
    """Return the wanted fingerprints that occur in the files, which are read a chunk at a time."""
    stored: set[int] = set()
    for file in files:
        while chunk := file.read(CHUNK):
            stored |= wanted.intersection(array("Q", chunk))
    return stored


def share_seen(texts: Iterable[str], seen: Iterable[IO[bytes]]) -> float | None:
    """Return the share of the texts' long sentences that were seen in training, weighted by their words.

    `seen` are files of fingerprints. The result is None if the texts have no long sentence.
    """
    sizes: Counter[int] = Counter()
    for text in texts:
        for words in _long_sentences(text):
            sizes[array("Q", _fingerprint(words))[0]] += len(words)
    return sum(sizes[key] for key in _stored_among(set(sizes), seen)) / sizes.total() if sizes else None


def sentences_seen(sentences: Sequence[str], seen: Iterable[IO[bytes]]) -> set[str]:
    """Return those of the sentences that have a fingerprint in the `seen` files."""
    keys = {sentence: array("Q", fingerprints(sentence)) for sentence in sentences}
    stored = _stored_among(set().union(*keys.values()), seen)
    return {sentence for sentence in keys if stored.intersection(keys[sentence])}
