"""Seeded choices among texts. None depends on the order of a file's rows."""

import hashlib
from collections.abc import Sequence
from itertools import zip_longest

from modeling.classifiers.data.texts import LabelledText, by_class

EVEN = 1.1  # the largest class over the smallest, up to which they count as equal
# A corpus that is built with as many texts of each class, as the paper's are, still has wordier classes.
EVEN_ENOUGH_IN_WORDS = 2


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


def has_unequal_texts(texts: Sequence[LabelledText]) -> bool:
    """Say whether the classes differ in their numbers of texts."""
    sizes = [len(own) for own in by_class(texts).values()]
    return max(sizes) > EVEN * min(sizes)


def has_unequal_words(texts: Sequence[LabelledText]) -> bool:
    """Say whether the classes differ in their numbers of words, beyond what a balanced corpus's do."""
    sizes = [sum(text.words for text in own) for own in by_class(texts).values()]
    return max(sizes) > (EVEN if has_unequal_texts(texts) else EVEN_ENOUGH_IN_WORDS) * min(sizes)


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
