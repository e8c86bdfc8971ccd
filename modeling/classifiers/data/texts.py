"""This module defines a labelled text, a corpus of them, and the training, dev and test texts of a fold."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

TRAIN, DEV, TEST = "train", "dev", "test"
ALL_DATA = 0  # as a fold: it trains on every text, and tests on none
Member = TypeVar("Member")
Key = TypeVar("Key")


@dataclass(frozen=True)
class LabelledText:
    """This is a text with its class, and what else the corpus and the experiment say about it."""

    id: str
    label: str
    text: str
    author: str = ""
    prompt: str = ""
    proficiency: str = ""
    split: str = ""
    fold: int | None = None  # the one that tests it, from 1
    copy_set: str = ""  # what it shares with its copies and near copies: the id of one of them

    @property
    def words(self) -> int:
        return len(self.text.split())

    @property
    def writer(self) -> str:
        """Return a key for the text's author. A text without one is taken to be its author's only text."""
        return f"author {self.author}" if self.author else f"text {self.id}"


@dataclass(frozen=True)
class LabelledCorpus:
    """A corpus holds the texts that were read from a file or folder, and the layout that they were in."""

    name: str
    texts: list[LabelledText]
    layout: str
    notes: list[str] = field(default_factory=list)  # on what reading left out


@dataclass(frozen=True)
class Fold:
    """A fold holds the texts that it trains on, chooses its epoch on, and is tested on."""

    train: list[LabelledText]
    dev: list[LabelledText]
    test: list[LabelledText]


def fold_of(texts: Sequence[LabelledText], number: int) -> Fold:
    """Return the fold with this number, from 1, or for ALL_DATA one that trains on every text."""
    if number == ALL_DATA:
        return Fold(list(texts), [], [])
    return Fold(
        [text for text in texts if text.fold != number and text.split != DEV],
        [text for text in texts if text.split == DEV],
        [text for text in texts if text.fold == number],
    )


def trainable(texts: Iterable[LabelledText]) -> list[LabelledText]:
    """Return the texts that some fold trains on."""
    return [text for text in texts if text.split not in (DEV, TEST)]


def classes_of(texts: Iterable[LabelledText]) -> list[str]:
    """Return the texts' classes, in sorted order."""
    return sorted({text.label for text in texts})


def grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    """Group the members by a key, keeping the order in which keys and members come."""
    groups: dict[Key, list[Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups


def by_class(texts: Iterable[LabelledText]) -> dict[str, list[LabelledText]]:
    """Group the texts by class, with the classes in sorted order."""
    return dict(sorted(grouped(texts, lambda text: text.label).items()))


def word_count(texts: Iterable[LabelledText]) -> int:
    return sum(text.words for text in texts)
