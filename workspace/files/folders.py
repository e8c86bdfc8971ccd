"""A user's folder, on disk or zipped."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import FileIO
from pathlib import Path, PurePosixPath
from typing import IO
from unicodedata import normalize
from zipfile import BadZipFile, ZipFile

from workspace.core.errors import InputError
from workspace.files.text import MAX_BYTES, TextFile, read_text

Openers = dict[PurePosixPath, Callable[[], IO[bytes]]]
CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Folder:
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
        except (OSError, BadZipFile, zlib.error, RuntimeError) as error:  # the last: a password is needed
            raise InputError(f"Can't read {name}: {getattr(error, 'strerror', None) or error}.") from error


def folder_at(path: Path, encoding: str | None = None) -> Folder:
    files = {file.relative_to(path).as_posix(): file for file in path.rglob("*") if file.is_file()}
    return Folder(str(path), _visible({name: partial(FileIO, files[name]) for name in files}), encoding)


def folder_in_zip(stream: IO[bytes], name: str, encoding: str | None = None) -> Folder:
    try:
        archive = ZipFile(stream)
    except BadZipFile as error:
        raise InputError(f"{name} is not a whole zip file.") from error
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if sum(entry.file_size for entry in entries) > MAX_BYTES:
        raise InputError(f"{name} holds more than {MAX_BYTES // 1024**2} MB. Zip only the texts and labels.")
    return Folder(
        name,
        _visible({_name_of(e.filename, e.flag_bits): partial(archive.open, e) for e in entries}),
        encoding,
    )


def _name_of(filename: str, flags: int) -> str:
    """macOS writes names in UTF-8 without setting the flag that says so, and Windows has used backslashes."""
    if not flags & 0x800:
        filename = filename.encode("cp437").decode(errors="replace")
    return filename.replace("\\", "/")


def _visible(files: dict[str, Callable[[], IO[bytes]]]) -> Openers:
    paths = {PurePosixPath(normalize("NFC", name)): opener for name, opener in files.items()}
    return {
        path: paths[path]
        for path in sorted(paths)
        if not any(part.startswith(".") or part in CLUTTER for part in path.parts)
    }
