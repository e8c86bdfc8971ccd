"""This module makes seeded choices among texts. None depends on the order of a file's rows."""

import hashlib
from collections.abc import Sequence
from itertools import zip_longest

from modeling.classifiers.data.texts import LabelledText, by_class, grouped, word_count

EVEN = 1.1  # the largest class over the smallest, up to which they count as equal
# A corpus that is built with as many texts of each class, as the paper's are, still has wordier classes.
EVEN_ENOUGH_IN_WORDS = 2


def shuffle_key(seed: int, name: str) -> bytes:
    """Return a sort key that shuffles names in an order which depends only on the seed."""
    return hashlib.sha256(f"{seed} {name}".encode()).digest()


def _authors_in_turn(texts: Sequence[LabelledText], seed: int) -> list[LabelledText]:
    """Order the texts as one of each author, then a second of each, so that any prefix has most authors."""
    by_author = grouped(sorted(texts, key=lambda text: shuffle_key(seed, text.id)), lambda text: text.writer)
    return [text for turn in zip_longest(*by_author.values()) for text in turn if text]


def capped(texts: Sequence[LabelledText], most: int, seed: int) -> list[LabelledText]:
    """Return at most so many texts of each class, from as many authors as possible."""
    return [text for group in by_class(texts).values() for text in _authors_in_turn(group, seed)[:most]]


def has_unequal_texts(texts: Sequence[LabelledText]) -> bool:
    """Say whether the classes differ in their numbers of texts."""
    sizes = [len(group) for group in by_class(texts).values()]
    return max(sizes) > EVEN * min(sizes)


def has_unequal_words(texts: Sequence[LabelledText]) -> bool:
    """Say whether the classes differ in their numbers of words, beyond what a balanced corpus's do."""
    sizes = [word_count(group) for group in by_class(texts).values()]
    return max(sizes) > (EVEN if has_unequal_texts(texts) else EVEN_ENOUGH_IN_WORDS) * min(sizes)


def balanced(texts: Sequence[LabelledText], seed: int) -> list[LabelledText]:
    """Return whole texts of every class, with as nearly as possible the smallest class's number of words."""
    classes = by_class(texts).values()
    share = min(word_count(group) for group in classes)
    kept = []
    for group in classes:
        words = 0
        for text in _authors_in_turn(group, seed):
            if not words or words + text.words / 2 <= share:
                kept.append(text)
                words += text.words
    return kept
