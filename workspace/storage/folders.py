"""These functions store, fetch and delete folders in Django's storage, which may lack paths and renaming."""

import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from uuid import uuid4
from zipfile import ZipFile

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction

from workspace.core.errors import InputError
from workspace.core.outages import is_outage
from workspace.files.outputs import check_output, explaining_errors, writing


@contextmanager
def storing(folder: Path, prefix: str) -> Iterator[list[str]]:
    """Store the folder's files, and yield their keys. If the block fails, delete them again."""
    keys: list[str] = []
    # A file left under the same key, as after a database is restored, would make storage rename the new one.
    prefix = f"{prefix}-{uuid4().hex}"
    try:
        for path in sorted(folder.iterdir()):
            with path.open("rb") as file:
                keys.append(default_storage.save(f"{prefix}/{path.name}", File(file)))
        yield keys
    except BaseException as error:
        if not is_outage(error):  # an unanswered commit may have succeeded, and name these files
            with suppress(InputError, OSError):  # the first error is the one to report
                _delete_tree(prefix)
        raise


def check_storage() -> None:
    """Write and delete a file, to raise now the error that a job would meet on its first write."""
    default_storage.delete(default_storage.save(f"check-{uuid4().hex}", ContentFile(b"check")))


def open_stored(key: str) -> File:
    """Open a stored file, or raise an InputError if it is missing."""
    try:
        return default_storage.open(key)
    except FileNotFoundError as error:
        raise InputError(
            f"The stored file {key} is missing from {default_storage}. "
            "Do the server and all workers have the same EVALPLATFORM_STORAGE?"
        ) from error


def _copy(keys: Iterable[str], create: Callable[[str], AbstractContextManager[IO[bytes]]]) -> None:
    """Copy each stored file into the file that `create` opens for its name."""
    for key in keys:
        with open_stored(key) as stored, create(PurePosixPath(key).name) as copy:
            shutil.copyfileobj(stored, copy)


def copy_out(keys: Iterable[str], folder: Path) -> None:
    """Copy stored files into a scratch folder. For a user's folder, call `write_out`."""
    folder.mkdir(parents=True, exist_ok=True)
    _copy(keys, lambda name: (folder / name).open("wb"))


@contextmanager
def fetched(keys: Sequence[str]) -> Iterator[Path]:
    """Yield a local, read-only folder of the files that `storing` stored. Only a bucket's are copied."""
    if isinstance(default_storage, FileSystemStorage):
        for key in keys:
            open_stored(key).close()
        yield Path(default_storage.path(keys[0])).parent
        return
    with TemporaryDirectory() as folder:
        copy_out(keys, Path(folder))
        yield Path(folder)


def write_out(keys: Iterable[str], folder: Path) -> None:
    """Copy stored files into a user's folder, where each may replace an earlier copy."""
    check_output(folder)
    with explaining_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
    _copy(keys, lambda name: writing(folder / name))


def add_to_zip(archive: ZipFile, keys: Iterable[str], folder: str) -> None:
    """Copy stored files into a folder of a zip archive."""
    _copy(keys, lambda name: archive.open(f"{folder}/{name}", "w", force_zip64=True))


def delete_folders(prefix: str, is_unwanted: Callable[[str], bool]) -> None:
    """Delete the folders directly under the prefix whose names are unwanted."""
    with suppress(FileNotFoundError):
        for folder in filter(is_unwanted, default_storage.listdir(prefix)[0]):
            _delete_tree(f"{prefix}/{folder}")


def delete_on_commit(prefix: str, *, keeping: Collection[str] = ()) -> None:
    """Delete what is under the prefix once the transaction commits.

    `keeping` names folders directly under the prefix that stay. A failure is only logged, as the commit
    stands.
    """
    transaction.on_commit(
        lambda: delete_folders(prefix, lambda name: name not in keeping) if keeping else _delete_tree(prefix),
        robust=True,
    )


def _delete_tree(prefix: str) -> None:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(prefix)
        for folder in folders:
            _delete_tree(f"{prefix}/{folder}")
        for file in files:
            default_storage.delete(f"{prefix}/{file}")
        default_storage.delete(prefix)
