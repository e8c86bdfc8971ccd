"""This module holds the storage that keeps files in a folder on disk."""

import os
from contextlib import suppress
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from workspace.core.errors import InputError


class FolderStorage(FileSystemStorage):
    """This storage flushes each saved file to the disk, and explains its failures."""

    def __str__(self) -> str:
        return str(self.location)

    def _save(self, name: str, content: File) -> str:
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            self._sync(name)
        except OSError as error:
            with suppress(OSError):
                self.delete(name)
            raise self._unusable("written", error) from error
        return name

    def _sync(self, name: str) -> None:
        """Flush the file and the folders above it, so that no row names a file that a power cut loses."""
        for inside in (Path(name), *Path(name).parents):
            descriptor = os.open(Path(self.location) / inside, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _open(self, name: str, mode: str = "rb") -> File:
        try:
            return super()._open(name, mode)  # type: ignore[misc]
        except FileNotFoundError:
            raise
        except OSError as error:
            raise self._unusable("read", error) from error

    def _unusable(self, how: str, error: OSError) -> InputError:
        return InputError(f"The storage folder {self} can't be {how}: {error.strerror or error}.")
