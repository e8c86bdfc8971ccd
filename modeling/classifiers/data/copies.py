"""This module finds texts that are copies or near copies of each other, without comparing every pair."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from modeling.classifiers.data.texts import LabelledText, grouped
from modeling.text.overlap import FEWEST_WORDS, WORD

SIMILARITY = 0.5  # Jaccard's, of word trigrams: about one word in nine may differ
# MinHash makes a pair at that similarity a candidate 99.4 times in 100, and one at 0.6 all but always.
BANDS, ROWS = 38, 3
WORTH_COMPARING = 0.3  # as the signatures estimate the similarity: four standard errors under it
PUNCTUATION = regex.compile(r"[\p{P}\p{Cf}]")
Hashes = NDArray[np.uint32]


def with_copies_marked(texts: Sequence[LabelledText], *, near: bool = True) -> list[LabelledText]:
    """Return the texts, with one `copy_set` for all that are copies of each other, or of a common copy."""
    from scipy.cluster.hierarchy import DisjointSet

    wordings = {text.text: _wording(text.text) for text in texts}
    distinct = sorted(set(wordings.values()))  # so that the order of a file's rows decides nothing
    joined = DisjointSet(distinct)
    trigrams = {wording: hashes for wording in distinct if len(hashes := _trigrams(wording))} if near else {}
    long = list(trigrams)
    for pair in _candidates(list(trigrams.values())):
        a, b = (long[place] for place in pair)
        if not joined.connected(a, b) and _similarity(trigrams[a], trigrams[b]) >= SIMILARITY:
            joined.merge(a, b)
    sets = grouped(texts, lambda text: joined[wordings[text.text]])
    names = {root: min(text.id for text in copies) for root, copies in sets.items() if len(copies) > 1}
    return [replace(text, copy_set=names.get(joined[wordings[text.text]], "")) for text in texts]


def _wording(text: str) -> str:
    """Return the text without its case, punctuation and spacing, unless it has nothing else."""
    return " ".join(PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", text).casefold()).split()) or text


def _trigrams(wording: str) -> Hashes:
    """Hash each run of three words. A text with so few different ones that they recur by chance gets none."""
    words = np.array([crc32(word.encode()) for word in WORD.findall(wording)], np.uint64)
    runs = np.sort(_mixed(_mixed(_mixed(words[:-2]) + words[1:-1]) + words[2:]))
    # A repeat counts anew, or long texts with a small vocabulary would all look alike.
    repeats = np.arange(len(runs)) - runs.searchsorted(runs)
    if (repeats == 0).sum() < FEWEST_WORDS - 2:
        return np.empty(0, np.uint32)
    return _mixed(runs + repeats.astype(np.uint64)).astype(np.uint32)


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Scramble 64-bit values, as a hash function does."""
    values = values * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(32))


def _similarity(first: Hashes, second: Hashes) -> float:
    """Return the Jaccard similarity of two sets of hashes."""
    shared = len(np.intersect1d(first, second))
    return shared / (len(first) + len(second) - shared)


def _candidates(trigrams: Sequence[Hashes]) -> Iterator[list[int]]:
    """Yield the places of pairs whose MinHash signatures agree in a whole band.

    A text is paired only with the first and the previous one of its bucket, which keeps the cost linear
    when thousands are alike.
    """
    # Fixed, unlike a generator's numbers, which another numpy may change.
    factors = _mixed(_mixed(np.arange(1, BANDS * ROWS + 1, dtype=np.uint64))).astype(np.uint32) | 1
    signatures = np.empty((len(trigrams), len(factors)), np.uint32)
    for signature, hashes in zip(signatures, trigrams, strict=True):
        pieces = np.split(hashes, range(10_000, len(hashes), 10_000))  # bounds the memory
        signature[:] = np.min([np.outer(factors, piece).min(axis=1) for piece in pieces], axis=0)
    for band in np.hsplit(signatures, BANDS):
        keys = np.zeros(len(band), np.uint64)
        for row in band.T:
            keys = _mixed(keys + row)
        order = keys.argsort(kind="stable")
        firsts = keys[order].searchsorted(keys[order])
        later = np.flatnonzero(firsts < np.arange(len(order)))
        for earlier in (firsts[later], later - 1):
            pairs = np.stack([order[earlier], order[later]], axis=1)
            agreement = (signatures[pairs[:, 0]] == signatures[pairs[:, 1]]).mean(axis=1)
            yield from pairs[agreement >= WORTH_COMPARING].tolist()
