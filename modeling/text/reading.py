"""This module reads the documents in users' files. Plain text and JSON Lines are streamed, at any size."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import IO
from xml.sax.saxutils import unescape

from modeling.text.batches import groups_by_size
from modeling.text.documents import END_OF_TEXT, LABELS, Document, pieces_of, tidy
from modeling.text.wrapping import joiner_for
from workspace.core.errors import InputError
from workspace.files.rows import JSONL_SUFFIXES, TABLE_SUFFIXES, Row, jsonl_rows, read_rows
from workspace.files.text import open_bytes, read_lines, read_text, suffix_of
from workspace.files.xlsx import WORKBOOK_SUFFIXES

FOLDER_SUFFIXES = {"", ".txt", ".text"} | TABLE_SUFFIXES - WORKBOOK_SUFFIXES  # there, a workbook is metadata
MAX_DOCUMENT = 4_000_000  # characters; a longer document becomes several, which keeps memory flat
OPENING = 200_000  # characters that are read to recognise a file's format
ARTICLE = re.compile(r'<doc id="[^"]*"(?: revid="[^"]*")? url="(.*?)" title="(.*)">')
ARTICLE_AS_JSON = re.compile(r'\{(?=.*"url": ")(?=.*"title": ")(?=.*"text": ")(?=.*"id": ")')


def documents_at(
    path: Path, text_column: str = "text", encoding: str | None = None, *, language: str | None = None
) -> Iterator[Document]:
    """Stream the tidy documents of a file, or of all the text files under a folder."""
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
    """Stream the tidy documents of an open file.

    Each row of a table is a document. In plain text, a blank line or END_OF_TEXT separates documents.
    """
    for document in _raw_documents(stream, name, text_column, encoding, language):
        for text in filter(None, map(tidy, pieces_of(document.text, MAX_DOCUMENT))):
            yield Document(text, " ".join(document.title.split()), " ".join(document.url.split()))


def _raw_documents(
    stream: IO[bytes], name: str, text_column: str, encoding: str | None, language: str | None
) -> Iterable[Document]:
    """Recognise a file's format, and return its documents before any tidying."""

    def from_row(row: Row) -> Document:
        return Document(row.cells[text_column], *(row.cells.get(key, "") for key in LABELS))

    suffix, labels = suffix_of(name), [key for key in LABELS if key != text_column.casefold()]
    if suffix in TABLE_SUFFIXES - JSONL_SUFFIXES:
        text = read_text(stream, name, encoding, language=language)
        return map(from_row, read_rows(text, [text_column], labels))
    rest = read_lines(stream, name, encoding, language=language)
    opening = next(groups_by_size(rest, lambda line: len(line) + 1, OPENING + 1), [])
    lines, first = chain(opening, rest), next(filter(None, map(str.strip, opening)), "")
    if ARTICLE.fullmatch(first):
        return map(_clean_article, _articles(lines, name))
    if suffix in JSONL_SUFFIXES or ARTICLE_AS_JSON.match(first):
        documents = map(from_row, jsonl_rows(name, lines, [text_column], labels))
        return map(_clean_article, documents) if ARTICLE_AS_JSON.match(first) else documents
    blocks = _blocks(lines, joiner_for(opening))
    return (Document(text) for block in blocks for text in block.split(END_OF_TEXT))


def _blocks(lines: Iterable[str], join: Callable[[list[str]], str]) -> Iterator[str]:
    """Yield each run of lines between blank lines as one text, or as several if it is very long."""
    for is_text, run in groupby(lines, lambda line: bool(line.strip())):
        block: list[str] = []
        size = 0
        for line in run if is_text else ():
            if block and size + len(line) > MAX_DOCUMENT:
                yield join(block)
                block, size = [], 0
            block.append(line)
            size += len(line) + 1
        if block:
            yield join(block)


def _articles(lines: Iterable[str], name: str) -> Iterator[Document]:
    """Read articles in WikiExtractor's own format, which looks like XML but isn't."""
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


def _clean_article(document: Document) -> Document:
    """Undo WikiExtractor's escaping, and drop the title that it repeats as the text's first line."""
    text, title = (unescape(part, {"&quot;": '"'}) for part in (document.text.strip(), document.title))
    first, _, rest = text.partition("\n")
    return replace(document, text=rest if first.strip() == title else text, title=title)
