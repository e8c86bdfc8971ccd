"""Folders in Django's storage, which may have neither paths nor renaming."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from workspace.errors import InputError


@contextmanager
def storing(folder: Path, prefix: str) -> Iterator[list[str]]:
    """Stores the folder's files and gives their keys. If the block fails, they are removed again."""
    keys: list[str] = []
    # A file left under the same key, as after a database is restored, would make storage rename the new one.
    prefix = f"{prefix}-{uuid4().hex}"
    try:
        for path in sorted(folder.iterdir()):
            with path.open("rb") as file:
                keys.append(default_storage.save(f"{prefix}/{path.name}", File(file)))
        yield keys
    except BaseException:
        _delete_tree(prefix)
        raise


def open_stored(key: str) -> File:
    try:
        return default_storage.open(key)
    except FileNotFoundError as error:
        raise InputError(
            f"The stored file {key} is missing. Do all workers share EVALPLATFORM_HOME?"
        ) from error


def copy_out(keys: Iterable[str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for key in keys:
        with open_stored(key) as stored, (folder / PurePosixPath(key).name).open("wb") as copy:
            shutil.copyfileobj(stored, copy)


@contextmanager
def fetched(keys: Iterable[str]) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        copy_out(keys, Path(folder))
        yield Path(folder)


def delete_on_commit(prefix: str) -> None:
    transaction.on_commit(lambda: _delete_tree(prefix))


def _delete_tree(prefix: str) -> None:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(prefix)
        for folder in folders:
            _delete_tree(f"{prefix}/{folder}")
        for file in files:
            default_storage.delete(f"{prefix}/{file}")
        default_storage.delete(prefix)
