"""This module reads the text files of a user's folder, which may be on disk or in a zip file."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from io import FileIO
from pathlib import Path, PurePosixPath
from typing import IO
from unicodedata import normalize
from zipfile import BadZipFile, ZipFile, ZipInfo

from workspace.core.errors import InputError
from workspace.files.text import MAX_BYTES, TextFile, read_text

Openers = dict[PurePosixPath, Callable[[], IO[bytes]]]
CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Folder:
    """A folder knows its files by their relative paths, and reads each on demand."""

    name: str
    files: Openers  # in order, without hidden ones
    encoding: str | None = None

    def read(self, path: PurePosixPath) -> TextFile:
        name = f"{self.name}/{path}"
        if path not in self.files:
            raise InputError(f"{name} is missing.")
        try:
            with self.files[path]() as stream:
                return read_text(stream, name, self.encoding)
        except (OSError, BadZipFile, zlib.error, RuntimeError) as error:  # RuntimeError asks for a password
            raise InputError(f"Can't read {name}: {getattr(error, 'strerror', None) or error}.") from error


def folder_at(path: Path, encoding: str | None = None) -> Folder:
    """Return the folder at a path on disk, with all its subfolders."""
    files = filter(Path.is_file, path.rglob("*"))
    openers = {file.relative_to(path).as_posix(): partial(FileIO, file) for file in files}
    return Folder(str(path), _visible(openers), encoding)


def folder_in_zip(stream: IO[bytes], name: str, encoding: str | None = None) -> Folder:
    """Return the folder that a zip file holds."""
    try:
        archive = ZipFile(stream)
    except BadZipFile as error:
        raise InputError(f"{name} is not a whole zip file.") from error
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if sum(entry.file_size for entry in entries) > MAX_BYTES:
        raise InputError(f"{name} holds more than {MAX_BYTES // 1024**2} MB. Zip only the texts and labels.")
    openers = {_name_of(entry): partial(archive.open, entry) for entry in entries}
    return Folder(name, _visible(openers), encoding)


def _name_of(entry: ZipInfo) -> str:
    """Return the path of a zip file's entry.

    macOS writes names in UTF-8 without setting the flag that says so, and Windows has used backslashes.
    """
    name = entry.filename
    if not entry.flag_bits & 0x800:
        name = name.encode("cp437").decode(errors="replace")
    return name.replace("\\", "/")


def _visible(files: Mapping[str, Callable[[], IO[bytes]]]) -> Openers:
    """Return the files in order of their paths, without hidden ones and those that a desktop adds."""
    paths = {PurePosixPath(normalize("NFC", name)): opener for name, opener in files.items()}
    return {
        path: paths[path]
        for path in sorted(paths)
        if not any(part.startswith(".") or part in CLUTTER for part in path.parts)
    }
