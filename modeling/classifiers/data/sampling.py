"""Seeded choices among texts. None depends on the order of a file's rows."""

import hashlib
from collections.abc import Sequence
from itertools import zip_longest

from modeling.classifiers.data.texts import LabelledText, by_class


def lot(seed: int, name: str) -> bytes:
    """Sorting by this shuffles."""
    return hashlib.sha256(f"{seed} {name}".encode()).digest()


def authors_in_turn(texts: Sequence[LabelledText], seed: int) -> list[LabelledText]:
    """A text of each author, then a second of each, so that any beginning has as many authors as it can."""
    own: dict[str, list[LabelledText]] = {}
    for text in sorted(texts, key=lambda text: lot(seed, text.id)):
        own.setdefault(text.writer, []).append(text)
    return [text for turn in zip_longest(*own.values()) for text in turn if text]


def capped(texts: Sequence[LabelledText], most: int, seed: int) -> list[LabelledText]:
    return [text for own in by_class(texts).values() for text in authors_in_turn(own, seed)[:most]]


def balanced(texts: Sequence[LabelledText], seed: int) -> list[LabelledText]:
    """Whole texts, as near as can be to the smallest class's number of words in every class."""
    classes = by_class(texts).values()
    share = min(sum(text.words for text in own) for own in classes)
    kept = []
    for own in classes:
        words = 0
        for text in authors_in_turn(own, seed):
            if not words or words + text.words / 2 <= share:
                kept.append(text)
                words += text.words
    return kept
