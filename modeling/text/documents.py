"""The documents in a user's files. A document is a text with one paragraph to a line."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from workspace.errors import InputError
from workspace.tables.files import TextFile, open_text, suffix_of
from workspace.tables.reading import TABLE_SUFFIXES, read_rows

FOLDER_SUFFIXES = {"", ".txt", ".text"} | TABLE_SUFFIXES
INVISIBLE = re.compile("[\u00ad\u200b\ufeff]")  # soft hyphens and zero-width spaces would split or join words
WRAPPED_WITHIN = 100  # characters


def documents_at(path: Path, text_column: str = "text", encoding: str | None = None) -> Iterator[str]:
    for file in _files_in(path) if path.is_dir() else [path]:
        yield from documents_in(open_text(file, encoding), text_column)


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


def documents_in(file: TextFile, text_column: str = "text") -> Iterator[str]:
    """A table has a document to a row. In plain text, a blank line separates documents."""
    if file.suffix in TABLE_SUFFIXES:
        return (row.cells[text_column] for row in read_rows(file, [text_column]))
    blocks = re.split(r"\n\s*\n", file.text)
    return (block.replace("\n", " ") for block in blocks) if _is_wrapped(blocks) else iter(blocks)


def _is_wrapped(blocks: list[str]) -> bool:
    """Whether lines were broken at a fixed width, as in e-books: they are short, and end in mid-sentence."""
    breaks = [pair for block in blocks[:1000] for pair in pairwise(block.strip().split("\n", 1000)[:1000])]
    short = sum(len(above) <= WRAPPED_WITHIN for above, _ in breaks)
    inside = sum(above.rstrip()[-1:] not in ".!?" and below.lstrip()[:1].islower() for above, below in breaks)
    return short > 0.98 * len(breaks) and inside > 0.4 * len(breaks)


def tidy(document: str) -> str:
    """Single spaces, and no empty lines: odd spacing in human text would give it away."""
    paragraphs = (" ".join(line.split()) for line in INVISIBLE.sub("", document).split("\n"))
    return "\n".join(filter(None, paragraphs))
