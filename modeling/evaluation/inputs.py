"""The texts of an evaluation. They pass through storage, as the worker may be on another machine."""

import gzip
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Self, TypeVar
from uuid import uuid4

from modeling.corpora import corpus_named
from modeling.models import Corpus
from modeling.profiling.trees import SUFFIXES, Tree, is_conllu, read_trees
from modeling.text.documents import Document, documents_at, documents_in, pack, unpacked
from workspace.core.errors import InputError
from workspace.files.text import open_bytes, read_lines, suffix_of
from workspace.models import Team
from workspace.storage.folders import delete_on_commit, open_stored, storing

Written = TypeVar("Written")


@dataclass(frozen=True)
class Input:
    label: str
    key: str
    words: int
    checksum: str = ""  # as a corpus of the same text has
    is_parsed: bool = False

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        return cls(corpus.name, str(corpus.file.name), corpus.words, corpus.checksum)

    def trees(self) -> Iterator[Tree]:
        with open_stored(self.key) as packed, gzip.open(packed) as lines:
            yield from map(Tree.from_line, lines)

    def documents(self) -> Iterator[Document]:
        if self.is_parsed:
            yield from (Document(tree.text) for tree in self.trees())
        else:
            with open_stored(self.key) as packed:
                yield from unpacked(packed)

    def texts(self) -> Iterator[str]:
        return (document.text for document in self.documents())


@dataclass(frozen=True)
class Stash:
    """Where one evaluation's files wait for its job."""

    team: Team
    prefix: str
    text_column: str
    encoding: str | None
    _kept: ExitStack

    def at(self, names: Sequence[str]) -> list[Input]:
        """Each is a file, a folder or a stored corpus. Files of one name are labelled by their paths."""
        found = [self._at(name) for name in names]
        labels = [one.label for one in found]
        pairs = zip(found, names, strict=True)
        return [replace(one, label=name) if labels.count(one.label) > 1 else one for one, name in pairs]

    def _at(self, name: str) -> Input:
        path = Path(name)
        if treebank := [file for file in sorted(path.glob("[!.]*")) if suffix_of(file.name) in SUFFIXES]:
            return self._of_trees(self._trees_in(treebank), path.resolve().name)
        if path.is_dir():
            return self._of_documents(
                documents_at(path, self.text_column, self.encoding), path.resolve().name
            )
        if not path.exists():
            return Input.of(corpus_named(self.team, name, path))
        with open_bytes(path) as stream:
            return self.read(stream, name)

    def _trees_in(self, files: Iterable[Path]) -> Iterator[Tree]:
        for file in files:
            with open_bytes(file) as stream:
                yield from read_trees(read_lines(stream, str(file), self.encoding), str(file))

    def read(self, stream: IO[bytes], name: str) -> Input:
        is_parsed, label = suffix_of(name) in SUFFIXES, Path(name).name
        if not is_parsed and stream.seekable():
            is_parsed = is_conllu(read_lines(stream, name, self.encoding))
            stream.seek(0)
        if is_parsed:
            return self._of_trees(read_trees(read_lines(stream, name, self.encoding), name), label)
        return self._of_documents(documents_in(stream, name, self.text_column, self.encoding), label)

    def copy(self, stream: IO[bytes], name: str) -> str:
        return self._keep(name, lambda file: shutil.copyfileobj(stream, file))[0]

    def _of_documents(self, documents: Iterable[Document], label: str) -> Input:
        key, packed = self._keep("documents.gz", lambda file: pack(documents, file))
        return _filled(Input(label, key, packed.words, packed.checksum))

    def _of_trees(self, trees: Iterable[Tree], label: str) -> Input:
        def write(file: IO[bytes]) -> int:
            words = 0
            with gzip.open(file, "wb", compresslevel=3) as lines:
                for tree in trees:
                    lines.write(tree.as_line())
                    words += Document(tree.text).words
            return words

        return _filled(Input(label, *self._keep("trees.gz", write), is_parsed=True))

    def _keep(self, name: str, write: Callable[[IO[bytes]], Written]) -> tuple[str, Written]:
        with TemporaryDirectory() as scratch:
            with (Path(scratch) / name).open("wb") as file:
                written = write(file)
            return self._kept.enter_context(storing(Path(scratch), f"{self.prefix}/input"))[0], written


def _filled(given: Input) -> Input:
    if not given.words:
        raise InputError(f"There is no text in {given.label}.")
    return given


@contextmanager
def stashing(team: Team, text_column: str = "text", encoding: str | None = None) -> Iterator[Stash]:
    """Nothing is kept if the block fails."""
    prefix = f"evaluations/{uuid4().hex}"
    try:
        with ExitStack() as kept:
            yield Stash(team, prefix, text_column, encoding or None, kept)
    except BaseException:
        delete_on_commit(prefix)
        raise
