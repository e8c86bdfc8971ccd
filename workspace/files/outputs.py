"""This module writes a user's output whole or not at all, and never over a file that must stay.

Write a file with `writing`, and a folder with `writing_folder`. Every command runs inside `protecting`.
"""

import errno
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

from workspace.core.errors import InputError

OWNER_ONLY = 0o600
DESCRIPTOR = re.compile(r"/dev/fd/\d+|/proc/[^/]+/fd/\d+")
SQLITE_HEADER = b"SQLite format 3\0"


@dataclass(frozen=True)
class Protection:
    """This lists what a command's output must not replace, and says whether the output is secret."""

    inputs: Sequence[Path] = ()
    installation: Sequence[Path] = ()
    private: bool = False


_protection = ContextVar("protection", default=Protection())  # noqa: B039  (it is frozen)


@contextmanager
def protecting(protection: Protection) -> Iterator[None]:
    """Apply the protection to every output that is written inside the block."""
    token = _protection.set(protection)
    try:
        yield
    finally:
        _protection.reset(token)


def check_output(path: Path) -> None:
    """Refuse a path that leads to an input, a backup, a database or one of the installation's files."""
    protection = _protection.get()
    with explaining_errors(path):
        if path.exists() and not (path.is_file() or path.is_dir()):  # a pipe or a device holds nothing
            return
        target = _real(path)
        # Before the file is opened: closing the database's file would drop this process's locks on it.
        is_inside = any(target.is_relative_to(_real(place)) for place in protection.installation)
        if is_inside or _holder(path, protection.installation):
            raise _refusal(path, "it is among the installation's own files")
        if source := _holder(path, protection.inputs):
            where = "in the input folder" if source.is_dir() else "the input"
            raise _refusal(path, f"it is {where} {source}")
        if path.is_file() and (is_backup(path) or _is_database(path)):
            raise _refusal(path, "it is a backup" if is_backup(path) else "it is a database")


@contextmanager
def writing(path: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Open a file that takes the path's place once the block has ended well.

    It is no more readable than the file that it replaces. A private one is readable by its owner alone.
    """
    check_output(path)
    private = private or _protection.get().private
    with explaining_errors(path):
        if is_stream(path):
            with path.open("ab") as stream:
                if private:
                    make_private(stream.fileno())
                yield stream
            return
        target = _real(path)  # a symbolic link stays one
        if (replaces := target.exists()) and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        draft, mode = _draft_in(target.parent), OWNER_ONLY if private or replaces else 0o666
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if replaces and not private:
                    _copy_permissions(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            check_output(path)  # a backup may have got there meanwhile
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def writing_folder(folder: Path) -> Iterator[Path]:
    """Yield a folder to fill, whose files appear in a new or empty `folder` if the block succeeds."""
    check_vacant(folder)
    with explaining_errors(folder):
        target = _real(folder)
        # An empty folder is filled and not replaced, as it may be a mount point or a shell's current folder.
        draft = _draft_in(target if (fills := target.exists()) else target.parent)
        try:
            draft.mkdir(parents=True)
            yield draft
            for path in list(draft.iterdir()) if fills else [draft]:
                path.rename(target / path.relative_to(draft))
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def check_vacant(folder: Path) -> None:
    """Refuse a path that is neither new nor an empty folder."""
    check_output(folder)
    with explaining_errors(folder):
        if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
            raise InputError(f"{folder} is there already. Name a new or empty folder.")


def is_backup(path: Path) -> bool:
    """Return whether the file is a backup. It goes by the content, as a backup may have any name."""
    with suppress(OSError, BadZipFile, ValueError, NotImplementedError), ZipFile(path) as archive:
        return "tables/auth_user.jsonl" in archive.namelist()
    return False


def make_private(descriptor: int) -> None:
    """Make an open file readable by its owner alone. A pipe or a terminal is left as it is."""
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode) and status.st_uid == os.geteuid() and status.st_mode & 0o077:
        try:
            os.fchmod(descriptor, status.st_mode & OWNER_ONLY)
        except OSError as error:
            raise InputError(f"Can't make the output file private: {error.strerror}.") from error


@contextmanager
def explaining_errors(path: Path) -> Iterator[None]:
    """Turn an OSError in the block into an InputError which says that the path can't be written."""
    try:
        yield
    except BrokenPipeError:  # the reader has seen enough, which is no mistake
        raise
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror or error}.") from error


def _refusal(path: Path, cause: str) -> InputError:
    return InputError(f"Can't write {path}: {cause}. Name another file.")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _draft_in(folder: Path) -> Path:
    return folder / f".{uuid4().hex}.part"


def _holder(path: Path, places: Iterable[Path]) -> Path | None:
    """Return the place that is this file, or that contains it, under whatever name."""
    if not path.is_file():
        return None
    status = path.stat()
    for place in places:
        inside = (Path(folder, name) for folder, _, names in os.walk(place) for name in names)
        for file in inside if place.is_dir() else [place]:
            with suppress(OSError, ValueError):  # an argument that names no file
                if os.path.samestat(status, file.stat()):
                    return place
    return None


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def is_stream(path: Path) -> bool:
    """Return whether the path is a pipe, a device or a file that the shell has opened for this process."""
    if not path.exists():
        return False
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return True
    return not path.is_file() or bool(DESCRIPTOR.fullmatch(str(path)))


def _copy_permissions(old: Path, new: Path) -> None:
    """Give a file another's group, mode and access list. It stays private if it can't have that group."""
    status = old.stat()
    with suppress(PermissionError):
        os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        shutil.copystat(old, new)
