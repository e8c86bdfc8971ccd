"""Telling whether a model was trained on a text, by the fingerprints of its sentences."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import numpy as np
from numpy.typing import NDArray

FEWEST_WORDS = 8  # shorter sentences recur by chance
WARNED_FROM = 0.01  # a stray quotation is no leak
BREAK = re.compile(r"[.!?…。！？\n]")
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+")  # in Chinese and Japanese, each character
CHUNK = 8 * 1024**2  # bytes


def fingerprints(text: str) -> bytes:
    """Eight bytes for each sentence, whatever its case, spacing and inner punctuation."""
    return b"".join(mark for mark, _ in _marked(text))


def _marked(text: str) -> Iterator[tuple[bytes, int]]:
    for sentence in BREAK.split(text.casefold()):
        if len(words := WORD.findall(sentence)) >= FEWEST_WORDS:
            yield hashlib.blake2b(" ".join(words).encode(), digest_size=8).digest(), len(words)


def _found(marks: bytes, seen: Iterable[IO[bytes]]) -> NDArray[np.bool_]:
    asked, places = np.unique(np.frombuffer(marks, np.uint64), return_inverse=True)
    found = np.zeros(len(asked), bool)
    for file in seen if marks else ():
        while chunk := file.read(CHUNK):
            known = np.frombuffer(chunk, np.uint64)
            near = asked.searchsorted(known).clip(max=len(asked) - 1)
            found[near[asked[near] == known]] = True
    return found[places]


def share_seen(texts: Iterable[str], seen: Iterable[IO[bytes]]) -> float | None:
    """Of the words in the texts' long sentences, if they have any. `seen` are files of fingerprints."""
    marks, sizes = bytearray(), []
    for text in texts:
        for mark, size in _marked(text):
            marks += mark
            sizes.append(size)
    return float(np.average(_found(bytes(marks), seen), weights=sizes)) if sizes else None


def sentences_seen(sentences: Sequence[str], seen: Iterable[IO[bytes]]) -> set[str]:
    marks = [fingerprints(sentence) for sentence in sentences]
    owners = np.repeat(np.arange(len(marks)), [len(own) // 8 for own in marks])
    return {sentences[place] for place in owners[_found(b"".join(marks), seen)]}
