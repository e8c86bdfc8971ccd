from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from modeling.text.documents import Document
from worker.attempts import Attempt


@dataclass
class Meter:
    """A job's progress over several passes through text, counted in words."""

    attempt: Attempt
    total: int
    done: int = 0

    def report(self, activity: str, further: float = 0) -> None:
        self.attempt.report(activity, min(self.done + int(further), self.total), self.total)

    def through(self, activity: str, documents: Iterable[Document], weight: int = 1) -> Iterator[Document]:
        for document in documents:
            self.report(activity)
            yield document
            self.done += weight * document.words
