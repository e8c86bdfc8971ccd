"""This module reports a job's progress through text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from modeling.text.documents import Document
from worker.attempts import Attempt


@dataclass
class Meter:
    """A meter counts a job's progress in words, over several passes through text."""

    attempt: Attempt
    total: int
    done: int = 0

    def report(self, activity: str, further: float = 0) -> None:
        """Report the activity, with the work that is done plus `further` words."""
        self.attempt.report(activity, min(self.done + int(further), self.total), self.total)

    def through(self, activity: str, documents: Iterable[Document], weight: int = 1) -> Iterator[Document]:
        """Yield the documents, and count each one's words `weight` times once it has been used."""
        for document in documents:
            self.report(activity)
            yield document
            self.done += weight * document.words
