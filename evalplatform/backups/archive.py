"""The format: a zip with manifest.json, a JSON Lines file for each table, and the stored files."""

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
    """Of one table. Each line of its file lists a row's values in the order of `columns`."""

    columns: list[str]
    rows: int


class Manifest(BaseModel, frozen=True):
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
        return sum(dump.rows for dump in self.tables.values())


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_member(key: str) -> str:
    return f"files/{key}"


@contextmanager
def verified(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Reads everything once, so that a damaged backup is refused before anything changes."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from error
    with file:
        try:
            archive = ZipFile(file)
            manifest = _manifest_of(archive, path)
            for member in (*map(table_member, manifest.tables), *map(file_member, manifest.files)):
                with archive.open(member) as content:
                    while content.read(CHUNK):  # the checksum is compared at the end
                        pass
        except InputError:
            raise
        except Exception as error:  # each part of a zip breaks with an error of its own
            raise damaged(path) from error
        yield archive, manifest


def _manifest_of(archive: ZipFile, path: Path) -> Manifest:
    data = json.loads(archive.read(MANIFEST))
    if data["format"] > FORMAT:
        raise too_new(path, data["release"])
    return Manifest(**data)


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged, or is not a backup. Nothing was changed.")


def too_new(path: Path, release: str) -> InputError:
    return InputError(
        f"{path} was made by evalplatform {release}, and this release can't read it. Upgrade, and try again."
    )
