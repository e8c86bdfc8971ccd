"""The documents in a user's files. Plain text and JSON Lines are streamed, so they may be of any size."""

import gzip
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby
from pathlib import Path
from typing import IO
from xml.sax.saxutils import unescape

from modeling.text.wrapping import joiner_for
from workspace.core.errors import InputError
from workspace.files.rows import JSONL_SUFFIXES, TABLE_SUFFIXES, Row, jsonl_rows, read_rows
from workspace.files.text import UNSTORABLE, open_bytes, read_lines, read_text, suffix_of
from workspace.files.xlsx import WORKBOOK_SUFFIXES

FOLDER_SUFFIXES = {"", ".txt", ".text"} | TABLE_SUFFIXES - WORKBOOK_SUFFIXES  # there, a workbook is metadata
INVISIBLE = re.compile("[\u00ad\u200b\ufeff]")  # soft hyphens and zero-width spaces would split or join words
LONGEST = 4_000_000  # characters; a longer document becomes several, which keeps memory flat
OPENING = 200_000  # characters that tell a file's kind
ARTICLE = re.compile(r'<doc id="[^"]*"(?: revid="[^"]*")? url="(.*?)" title="(.*)">')
ARTICLE_AS_JSON = re.compile(r'\{(?=.*"url": ")(?=.*"title": ")(?=.*"text": ")(?=.*"id": ")')
LABELS = ("title", "url")
END_OF_TEXT = "<|endoftext|>"


@dataclass(frozen=True)
class Document:
    text: str  # one paragraph to a line
    title: str = ""
    url: str = ""

    @property
    def words(self) -> int:
        """Of a tidy text."""
        return self.text.count(" ") + self.text.count("\n") + 1

    def as_line(self) -> bytes:
        filled = {key: value for key, value in vars(self).items() if value}
        return json.dumps(filled, ensure_ascii=False).encode() + b"\n"


@dataclass(frozen=True)
class Packed:
    documents: int
    words: int
    checksum: str


def pack(documents: Iterable[Document], stream: IO[bytes]) -> Packed:
    """Writes tidy documents as gzipped JSONL."""
    count, words, checksum = 0, 0, hashlib.sha256()
    with gzip.GzipFile("", "wb", 3, stream) as lines:
        for document in documents:
            lines.write(line := document.as_line())
            checksum.update(line)
            count, words = count + 1, words + document.words
    return Packed(count, words, checksum.hexdigest())


def unpacked(stream: IO[bytes]) -> Iterator[Document]:
    with gzip.open(stream) as lines:
        for line in lines:
            yield Document(**json.loads(line))


def documents_at(
    path: Path, text_column: str = "text", encoding: str | None = None, *, language: str | None = None
) -> Iterator[Document]:
    for file in _files_in(path) if path.is_dir() else [path]:
        with open_bytes(file) as stream:
            yield from documents_in(stream, str(file), text_column, encoding, language=language)


def _files_in(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and suffix_of(file.name) in FOLDER_SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"The folder {folder} holds no .txt, .csv, .tsv or .jsonl files.")
    return files


def documents_in(
    stream: IO[bytes],
    name: str,
    text_column: str = "text",
    encoding: str | None = None,
    *,
    language: str | None = None,
) -> Iterator[Document]:
    """A table has a document to a row. In plain text, a blank line or END_OF_TEXT separates them."""
    for document in _as_written(stream, name, text_column, encoding, language):
        for text in filter(None, map(tidy, pieces_of(document.text, LONGEST))):
            yield Document(text, " ".join(document.title.split()), " ".join(document.url.split()))


def _as_written(
    stream: IO[bytes], name: str, text_column: str, encoding: str | None, language: str | None
) -> Iterable[Document]:
    def of_rows(rows: Iterable[Row]) -> Iterator[Document]:
        return (Document(r.cells[text_column], *(r.cells.get(key, "") for key in LABELS)) for r in rows)

    suffix, labels = suffix_of(name), [key for key in LABELS if key != text_column.casefold()]
    if suffix in TABLE_SUFFIXES - JSONL_SUFFIXES:
        return of_rows(read_rows(read_text(stream, name, encoding, language=language), [text_column], labels))
    rest = read_lines(stream, name, encoding, language=language)
    opening = _opening(rest)
    lines, first = chain(opening, rest), next(filter(None, map(str.strip, opening)), "")
    if ARTICLE.fullmatch(first):
        return map(_as_article, _articles(lines, name))
    if suffix in JSONL_SUFFIXES or ARTICLE_AS_JSON.match(first):
        documents = of_rows(jsonl_rows(name, lines, [text_column], labels))
        return map(_as_article, documents) if ARTICLE_AS_JSON.match(first) else documents
    blocks = _blocks(lines, joiner_for(opening))
    return (Document(text) for block in blocks for text in block.split(END_OF_TEXT))


def _opening(lines: Iterator[str]) -> list[str]:
    taken, size = [], 0
    for line in lines:
        taken.append(line)
        if (size := size + len(line) + 1) > OPENING:
            break
    return taken


def _blocks(lines: Iterable[str], join: Callable[[list[str]], str]) -> Iterator[str]:
    for is_text, run in groupby(lines, lambda line: bool(line.strip())):
        block: list[str] = []
        size = 0
        for line in run if is_text else ():
            if block and size + len(line) > LONGEST:
                yield join(block)
                block, size = [], 0
            block.append(line)
            size += len(line) + 1
        if block:
            yield join(block)


def _articles(lines: Iterable[str], name: str) -> Iterator[Document]:
    """WikiExtractor's own format. It looks like XML, and isn't."""
    header: re.Match[str] | None = None
    body: list[str] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if header and line == "</doc>":
            yield Document("\n".join(body), title=header[2], url=header[1])
            header, body = None, []
        elif header and ARTICLE.fullmatch(line):
            break
        elif header:
            body.append(line)
        elif line and not (header := ARTICLE.fullmatch(line)):
            raise InputError(f"{name}, line {number}: there is text outside any <doc>.")
    if header:
        raise InputError(f'{name}: the article "{header[2]}" has no </doc>. Is the file cut short?')


def _as_article(document: Document) -> Document:
    """WikiExtractor escapes markup, and repeats the title as the text's first line."""
    text, title = (unescape(part, {"&quot;": '"'}) for part in (document.text.strip(), document.title))
    first, _, rest = text.partition("\n")
    return replace(document, text=rest if first.strip() == title else text, title=title)


def in_groups(documents: Iterable[Document], characters: int) -> Iterator[list[Document]]:
    group, size = [], 0
    for document in documents:
        group.append(document)
        if (size := size + len(document.text)) >= characters:
            yield group
            group, size = [], 0
    if group:
        yield group


def pieces_of(text: str, size: int) -> Iterator[str]:
    """Of at most `size` characters, cut before a line break if they can be, and else before a space."""
    start = 0
    while len(text) - start > size:
        places = (text.rfind(mark, start + 1, start + size + 1) for mark in "\n ")
        end = next((place for place in places if place > 0), start + size)
        yield text[start:end]
        start = end
    yield text[start:]


def without_controls(text: str) -> str:
    """A model that writes bytes can write some that no database or spreadsheet holds."""
    return UNSTORABLE.sub("\ufffd", text)


def tidy(text: str) -> str:
    """Single spaces, and no empty lines: odd spacing in human text would give it away."""
    paragraphs = (" ".join(line.split()) for line in INVISIBLE.sub("", text).split("\n"))
    return "\n".join(filter(None, paragraphs))
