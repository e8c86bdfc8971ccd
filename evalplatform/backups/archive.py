"""A backup is a zip with manifest.json, a JSON Lines file for each table, and stored files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from pydantic import BaseModel, field_validator

from workspace.core.errors import InputError

FORMAT = 1  # raised when an older release would misread the zip. A new migration needs no new format.
MANIFEST = "manifest.json"
CHUNK = 1024**2


class Dump(BaseModel, frozen=True):
    """A dump gives the columns and row count of one table.

    Each line of its file lists a row's values in that order.
    """

    columns: list[str]
    rows: int


class Manifest(BaseModel, frozen=True):
    """A manifest lists a backup's contents, the release that made it and the installation's secrets."""

    format: int = FORMAT
    release: str
    made_at: datetime
    migrations: list[tuple[str, str]]  # all that had been applied, so they define the tables
    tables: dict[str, Dump]
    files: list[str]  # keys in storage
    secret_key: str
    first_password: str = ""

    @field_validator("files")
    @classmethod
    def _stay_inside(cls, keys: list[str]) -> list[str]:
        if any(PurePosixPath(key).is_absolute() or ".." in PurePosixPath(key).parts for key in keys):
            raise ValueError("a key leads out of the storage")
        return keys

    @property
    def rows(self) -> int:
        """Return the number of rows in all tables."""
        return sum(dump.rows for dump in self.tables.values())


def table_member(table: str) -> str:
    """Return the name in the zip of a table's rows."""
    return f"tables/{table}.jsonl"


def file_member(key: str) -> str:
    """Return the name in the zip of a stored file."""
    return f"files/{key}"


@contextmanager
def open_verified(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Open a backup and read all of it once, so that a damaged one is refused before anything changes."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from error
    with file:
        try:
            archive = ZipFile(file)
            manifest = _read_manifest(archive, path)
            members = {*map(table_member, manifest.tables), *map(file_member, manifest.files)}
            if not members <= set(archive.namelist()) or archive.testzip():
                raise damaged_error(path)
        except InputError:
            raise
        except Exception as error:  # each part of a zip breaks with an error of its own
            raise damaged_error(path) from error
        yield archive, manifest


def _read_manifest(archive: ZipFile, path: Path) -> Manifest:
    data = json.loads(archive.read(MANIFEST))
    if data["format"] > FORMAT:
        raise too_new_error(path, data["release"])
    return Manifest(**data)


def damaged_error(path: Path) -> InputError:
    """Build the error for a file that can't be read as a backup."""
    return InputError(f"{path} is damaged, or is not a backup. Nothing was changed.")


def too_new_error(path: Path, release: str) -> InputError:
    """Build the error for a backup that a later release made."""
    return InputError(
        f"{path} was made by evalplatform {release}, and this release can't read it. Upgrade, and try again."
    )
