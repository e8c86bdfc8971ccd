"""This module reads labelled texts from a table, a folder per class or a known corpus.

It also reads new texts to label.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from modeling.classifiers.data.columns import renamed_rows
from modeling.classifiers.data.experiment import ExperimentData, arrange
from modeling.classifiers.data.layouts import HEAD, left_out, read_released_corpus
from modeling.classifiers.data.protocol import Protocol, selector
from modeling.classifiers.data.texts import DEV, TEST, TRAIN, LabelledCorpus, LabelledText
from workspace.core.errors import InputError
from workspace.fields import MAX_LABEL
from workspace.files.folders import Folder, folder_at, folder_in_zip
from workspace.files.headers import key_of
from workspace.files.rows import TABLE_SUFFIXES, columns_of, read_rows
from workspace.files.text import TextFile, open_bytes, read_text, suffix_of

MAX_TEXTS = 100_000
OPTIONAL = ["id", "author", "prompt", "proficiency", "split"]
SPLITS = (
    dict.fromkeys(["train", "training"], TRAIN)
    | dict.fromkeys(["dev", "development", "val", "valid", "validation"], DEV)
    | dict.fromkeys(["test", "testing"], TEST)
)
TEXT_SUFFIXES = {"", ".txt", ".text"}
Source = TextFile | Folder


def uploaded(stream: IO[bytes], name: str, encoding: str | None = None) -> Source:
    """Open a stream as a folder if it is a zip file, and otherwise as a text file."""
    return (folder_in_zip if suffix_of(name) == ".zip" else read_text)(stream, name, encoding)


@contextmanager
def opened(path: Path, encoding: str | None = None) -> Iterator[Source]:
    """Open a folder, a zip file or a text file on disk."""
    if path.is_dir():
        yield folder_at(path, encoding)
    else:
        with open_bytes(path) as stream:
            yield uploaded(stream, str(path), encoding)


def read_experiment(
    source: Source,
    test_source: Source | None,
    protocol: Protocol,
    ids: Sequence[str],
    columns: Mapping[str, str],
    original: bool,
) -> ExperimentData:
    """Read a corpus, and any other to test on, and arrange their texts as the protocol says."""
    read = partial(read_corpus, original=original, selects=selector(protocol, ids))
    corpus = read(source, columns=columns)
    other = read(test_source, columns=_columns_in(test_source, columns)) if test_source else None
    return arrange(corpus, protocol, other, ids)


def read_corpus(
    source: Source,
    *,
    original: bool = False,
    columns: Mapping[str, str] | None = None,
    selects: Callable[[LabelledText], bool] = lambda text: True,
) -> LabelledCorpus:
    """Read labelled texts. A faulty one is refused, unless `selects` says that it won't be used anyway.

    `original` chooses TOEFL11's essays as they were typed. `columns` has a table's names for our columns.
    """
    if columns and isinstance(source, Folder):
        raise InputError(f"{source.name} is not a table, so it has no columns to name.")
    if not columns and (corpus := read_released_corpus(source, "original" if original else "tokenized")):
        located = iter([(f"{source.name}, text {text.id}", text) for text in corpus.texts])
    elif isinstance(source, Folder):
        corpus, located = LabelledCorpus(source.name, [], "folders"), _in_class_folders(source)
    else:
        corpus, located = LabelledCorpus(source.name, [], "table"), _in_table(source, columns or {})
    texts, faulty = _checked(located, selects)
    if not texts:
        raise InputError(f"{source.name} holds no texts.")
    return replace(corpus, texts=texts, notes=corpus.notes + left_out(faulty, "as faulty and not selected"))


def _columns_in(source: Source, columns: Mapping[str, str]) -> dict[str, str]:
    """Return those of the names that apply to a corpus to test on, which may have a layout of its own."""
    if not columns or isinstance(source, Folder):
        return {}
    header = {"", *map(key_of, columns_of(source, (), ["text", "label", *filter(None, columns.values())]))}
    return {ours: theirs for ours, theirs in columns.items() if key_of(theirs) in header}


def _in_table(file: TextFile, columns: Mapping[str, str]) -> Iterator[tuple[str, LabelledText]]:
    """Yield each of a table's texts, after its place in the file for messages."""
    for number, row in enumerate(renamed_rows(file, ["text", "label"], OPTIONAL, columns), 1):
        cells: dict[str, Any] = {"id": str(number)} | row.cells
        text = LabelledText(**cells)
        yield f"{file.name}, line {row.line}", replace(text, split=SPLITS.get(text.split.lower(), text.split))


def _in_class_folders(folder: Folder) -> Iterator[tuple[str, LabelledText]]:
    """Yield the texts in CLASS/NAME.txt or SPLIT/CLASS/NAME.txt, each after its file's name.

    A file beside the classes, such as a README, is skipped.
    """
    paths = [path for path in folder.files if suffix_of(path.name) in TEXT_SUFFIXES]
    inner = [path.parts for path in paths if len(path.parts) > 1]
    top = PurePosixPath()
    while len({parts[0] for parts in inner}) == 1 and any(len(parts) > 2 for parts in inner):
        top /= inner[0][0]  # a zip file's own top folder
        inner = [parts[1:] for parts in inner if len(parts) > 2]
    if not inner:
        raise InputError(
            f"{folder.name} needs a folder of .txt files for each class, or the layout of TOEFL11, "
            "the 2017 shared task, ICLE or PELIC."
        )
    has_splits = all(parts[0].lower() in SPLITS for parts in inner)
    inner = [parts for parts in inner if len(parts) > 2] if has_splits else inner
    names = [PurePosixPath(parts[-1]).stem for parts in inner]
    unique = len(set(names)) == len(names)
    for parts, name in zip(inner, names, strict=True):
        file = folder.read(top.joinpath(*parts))
        split, label = (SPLITS[parts[0].lower()], parts[1]) if has_splits else ("", parts[0])
        key = name if unique else "/".join(parts).removesuffix(".txt")
        yield file.name, LabelledText(key, label.strip(), file.text.strip(), split=split)


def _checked(
    located: Iterable[tuple[str, LabelledText]], selects: Callable[[LabelledText], bool] = lambda text: True
) -> tuple[list[LabelledText], list[str]]:
    """Return the sound texts, and the ids of faulty ones that are not selected."""
    texts, faulty = [], []
    places: dict[str, str] = {}
    for place, text in located:
        if fault := _fault_of(text, places):
            if selects(text):
                raise InputError(f"{place}: {fault}.")
            faulty.append(text.id[:MAX_LABEL] or place)
            continue
        places[text.id] = place
        texts.append(text)
        if len(texts) > MAX_TEXTS:
            raise InputError(f"{place}: a corpus can have at most {MAX_TEXTS:,} texts.")
    return texts, faulty


def _fault_of(text: LabelledText, places: Mapping[str, str]) -> str | None:
    """Return what is wrong with a text, if anything. `places` says where each earlier id was found."""
    if text.split not in ("", TRAIN, DEV, TEST):
        return f'the split is "{text.split[:50]}". Use train, dev or test'
    for column in ("text", "label", "id"):
        if not getattr(text, column):
            return f"the {column} is empty"
    for column in ("label", "id", "author", "proficiency"):
        if len(getattr(text, column)) > MAX_LABEL:
            return f"the {column} is longer than {MAX_LABEL} characters"
    return f'the id "{text.id}" is taken, by {places[text.id]}' if text.id in places else None


def read_ids(file: TextFile) -> list[str]:
    """Read texts' ids, from a file with one to a line, or from a table's column `id`."""
    if file.suffix in TABLE_SUFFIXES and "id" in re.split(r'[\s,;|"]+', file.text[:HEAD].lower()):
        ids = [row.cells["id"] for row in read_rows(file, ["id"])]
    else:
        ids = [line.strip() for line in file.text.split("\n") if line.strip()]
    if not ids:
        raise InputError(f"{file.name} lists no ids.")
    return ids


def read_new_texts(source: Source, columns: Mapping[str, str] | None = None) -> dict[str, str]:
    """Read texts to label, by id: a table's rows, a folder's files, or a plain file as one text."""
    if columns and (isinstance(source, Folder) or source.suffix not in TABLE_SUFFIXES):
        raise InputError(f"{source.name} is not a table, so it has no columns to name.")
    if isinstance(source, Folder):
        files = ((path, source.read(path)) for path in source.files if suffix_of(path.name) in TEXT_SUFFIXES)
        located = ((file.name, str(path), file.text) for path, file in files)
    elif source.suffix in TABLE_SUFFIXES:
        rows = enumerate(renamed_rows(source, ["text"], ["id"], columns or {}), 1)
        located = (
            (f"{source.name}, line {r.line}", r.cells.get("id", str(n)), r.cells["text"]) for n, r in rows
        )
    else:
        located = ((source.name, Path(source.name).name, text) for text in [source.text])
    texts, _ = _checked((place, LabelledText(key, "unknown", text.strip())) for place, key, text in located)
    if not texts:
        raise InputError(f"{source.name} holds no texts.")
    return {text.id: text.text for text in texts}
