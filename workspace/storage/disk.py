import os
from contextlib import suppress
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from workspace.core.errors import InputError


class FolderStorage(FileSystemStorage):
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
        """A row must not name what a power cut can still take: the file, or a new folder above it."""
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
