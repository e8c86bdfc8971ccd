"""This module defines a document, the form in which documents are stored, and how their text is tidied."""

import gzip
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Protocol

from modeling.text.batches import groups_by_size
from workspace.files.text import UNSTORABLE

INVISIBLE = re.compile("[\u00ad\u200b\ufeff]")  # soft hyphens and zero-width spaces would split or join words
LABELS = ("title", "url")
END_OF_TEXT = "<|endoftext|>"


@dataclass(frozen=True)
class Document:
    """A document is one text of a corpus, with an optional title and URL."""

    text: str  # one paragraph to a line
    title: str = ""
    url: str = ""

    @property
    def words(self) -> int:
        """Return the number of words, provided that the text is tidy."""
        return count_words(self.text)

    def as_line(self) -> bytes:
        """Return the document as a line of JSON, without its empty fields."""
        filled = {key: value for key, value in vars(self).items() if value}
        return json.dumps(filled, ensure_ascii=False).encode() + b"\n"


class Packable(Protocol):
    """A document or a parsed sentence has a text, and can be stored as one line of JSON."""

    @property
    def text(self) -> str: ...

    def as_line(self) -> bytes: ...


@dataclass(frozen=True)
class Packed:
    """This summary gives the size and the checksum of what `pack` wrote."""

    documents: int
    words: int
    checksum: str


def count_words(text: str) -> int:
    """Count the words of a text that has been through `tidy`."""
    return text.count(" ") + text.count("\n") + 1


def pack(documents: Iterable[Packable], stream: IO[bytes]) -> Packed:
    """Write tidy documents to a stream as gzipped JSONL, and return their counts and checksum."""
    count, words, checksum = 0, 0, hashlib.sha256()
    with gzip.GzipFile("", "wb", 3, stream) as lines:
        for document in documents:
            lines.write(line := document.as_line())
            checksum.update(line)
            count, words = count + 1, words + count_words(document.text)
    return Packed(count, words, checksum.hexdigest())


def unpack(stream: IO[bytes]) -> Iterator[Document]:
    """Stream the documents that `pack` wrote."""
    with gzip.open(stream) as lines:
        for line in lines:
            yield Document(**json.loads(line))


def in_groups(documents: Iterable[Document], characters: int) -> Iterator[list[Document]]:
    """Yield the documents in groups of at least `characters` characters, except for the last group."""
    return groups_by_size(documents, lambda document: len(document.text), characters)


def pieces_of(text: str, size: int) -> Iterator[str]:
    """Cut a text into pieces of at most `size` characters, before a line break or else before a space."""
    start = 0
    while len(text) - start > size:
        places = (text.rfind(mark, start + 1, start + size + 1) for mark in "\n ")
        end = next((place for place in places if place > 0), start + size)
        yield text[start:end]
        start = end
    yield text[start:]


def without_controls(text: str) -> str:
    """Replace the control characters that a byte-level model can write, and that no database can hold."""
    return UNSTORABLE.sub("\ufffd", text)


def tidy(text: str) -> str:
    """Collapse spaces, and drop empty lines and invisible characters.

    Odd spacing in a human text would tell subjects that no model wrote it.
    """
    paragraphs = (" ".join(line.split()) for line in INVISIBLE.sub("", text).split("\n"))
    return "\n".join(filter(None, paragraphs))
