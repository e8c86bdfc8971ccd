"""This module puts an evaluation's texts into storage, because its worker may be on another machine."""

import gzip
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Self, TypeVar
from uuid import uuid4

from modeling.corpora import corpus_named
from modeling.models import Corpus
from modeling.profiling.trees import SUFFIXES, Tree, is_conllu, read_trees
from modeling.text.documents import Document, Packable, pack, unpack
from modeling.text.reading import documents_at, documents_in
from workspace.core.errors import InputError
from workspace.files.text import open_bytes, read_lines, suffix_of
from workspace.models import Team
from workspace.storage.folders import delete_on_commit, open_stored, storing

Written = TypeVar("Written")


@dataclass(frozen=True)
class Input:
    """An input is a text in storage that an evaluation reads: either documents or parsed sentences."""

    label: str
    key: str
    words: int
    checksum: str = ""  # as a corpus of the same text has
    is_parsed: bool = False

    def __post_init__(self) -> None:
        if not self.words:
            raise InputError(f"There is no text in {self.label}.")

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        """Return an input that reads a stored corpus."""
        return cls(corpus.name, str(corpus.file.name), corpus.words, corpus.checksum)

    def trees(self) -> Iterator[Tree]:
        with open_stored(self.key) as packed, gzip.open(packed) as lines:
            yield from map(Tree.from_line, lines)

    def documents(self) -> Iterator[Document]:
        if self.is_parsed:
            yield from (Document(tree.text) for tree in self.trees())
        else:
            with open_stored(self.key) as packed:
                yield from unpack(packed)

    def texts(self) -> Iterator[str]:
        return (document.text for document in self.documents())


@dataclass(frozen=True)
class Stash:
    """A stash stores one evaluation's input files until its job has run."""

    team: Team
    prefix: str
    text_column: str
    encoding: str | None
    _kept: ExitStack

    def at(self, names: Sequence[str]) -> list[Input]:
        """Return an input for each file, folder or stored corpus. Files of one name are labelled by path."""
        texts = [(name, self._at(name)) for name in names]
        labels = [text.label for _, text in texts]
        return [replace(text, label=name) if labels.count(text.label) > 1 else text for name, text in texts]

    def _at(self, name: str) -> Input:
        path = Path(name)
        if path.is_dir():
            label = path.resolve().name
            if treebank := [file for file in sorted(path.glob("[!.]*")) if suffix_of(file.name) in SUFFIXES]:
                return self._pack(self._trees_in(treebank), label, is_parsed=True)
            return self._pack(documents_at(path, self.text_column, self.encoding), label)
        if not path.exists():
            return Input.of(corpus_named(self.team, name, path))
        with open_bytes(path) as stream:
            return self.read(stream, name)

    def _trees_in(self, files: Iterable[Path]) -> Iterator[Tree]:
        for file in files:
            with open_bytes(file) as stream:
                yield from read_trees(read_lines(stream, str(file), self.encoding), str(file))

    def read(self, stream: IO[bytes], name: str) -> Input:
        """Store an open file as an input: as trees if it is CoNLL-U, and otherwise as documents."""
        is_parsed, label = suffix_of(name) in SUFFIXES, Path(name).name
        if not is_parsed and stream.seekable():
            is_parsed = is_conllu(read_lines(stream, name, self.encoding))
            stream.seek(0)
        if is_parsed:
            return self._pack(
                read_trees(read_lines(stream, name, self.encoding), name), label, is_parsed=True
            )
        return self._pack(documents_in(stream, name, self.text_column, self.encoding), label)

    def copy(self, stream: IO[bytes], name: str) -> str:
        """Store an open file unchanged, and return its key."""
        return self._keep(name, partial(shutil.copyfileobj, stream))[0]

    def _pack(self, texts: Iterable[Packable], label: str, *, is_parsed: bool = False) -> Input:
        key, packed = self._keep("texts.gz", partial(pack, texts))
        return Input(label, key, packed.words, packed.checksum, is_parsed)

    def _keep(self, name: str, write: Callable[[IO[bytes]], Written]) -> tuple[str, Written]:
        with TemporaryDirectory() as scratch:
            with (Path(scratch) / name).open("wb") as file:
                written = write(file)
            return self._kept.enter_context(storing(Path(scratch), f"{self.prefix}/input"))[0], written


@contextmanager
def open_stash(team: Team, text_column: str = "text", encoding: str | None = None) -> Iterator[Stash]:
    """Yield a new stash for a team. If the block fails, nothing that was stored is kept."""
    prefix = f"evaluations/{uuid4().hex}"
    try:
        with ExitStack() as kept:
            yield Stash(team, prefix, text_column, encoding or None, kept)
    except BaseException:
        delete_on_commit(prefix)
        raise
