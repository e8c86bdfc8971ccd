from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

TRAIN, DEV, TEST = "train", "dev", "test"
ALL_DATA = 0  # as a fold: it trains on every text, and tests on none


@dataclass(frozen=True)
class LabelledText:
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
        """A text without an author is taken to be its author's only one."""
        return f"author {self.author}" if self.author else f"text {self.id}"


@dataclass(frozen=True)
class LabelledCorpus:
    name: str
    texts: list[LabelledText]
    layout: str
    notes: list[str] = field(default_factory=list)  # on what reading left out


@dataclass(frozen=True)
class Fold:
    train: list[LabelledText]
    dev: list[LabelledText]
    test: list[LabelledText]


def fold_of(texts: Sequence[LabelledText], number: int) -> Fold:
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
    return sorted({text.label for text in texts})


def by_class(texts: Iterable[LabelledText]) -> dict[str, list[LabelledText]]:
    found: dict[str, list[LabelledText]] = {}
    for text in texts:
        found.setdefault(text.label, []).append(text)
    return dict(sorted(found.items()))
