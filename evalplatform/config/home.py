"""This module manages the folder that holds an installation's state."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import platformdirs
from filelock import FileLock

from workspace.core.errors import InputError

SECRET_FILE = "secret-key"


def make_home() -> Path:
    """Return the installation's folder, and create it if it is missing."""
    named = os.environ.get("EVALPLATFORM_HOME") or platformdirs.user_data_dir("evalplatform")
    home = Path(named).expanduser().absolute()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Can't use {home} as EVALPLATFORM_HOME: {error.strerror}.") from error
    return home


def keep_database_private(path: Path) -> None:
    """Make SQLite's files readable by their owner alone, as the home may be a folder that others can enter.

    SQLite gives the files that it adds beside the database the database's mode.
    """
    # Connecting will say what is wrong with the path, and another user's file is theirs to protect.
    with suppress(OSError):
        if not path.exists():
            path.touch(mode=0o600)
        for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
            if file.is_file() and (mode := file.stat().st_mode) & 0o077:
                file.chmod(mode & 0o600)


def read_or_create_secret(path: Path, size: int) -> str:
    """Return the random string in this file, which is made on first use for its owner alone to read."""
    try:
        with FileLock(path.with_name("secrets.lock")):
            if not path.exists() or not path.stat().st_size:
                path.touch(mode=0o600)
                path.write_text(secrets.token_urlsafe(size))
            return path.read_text().strip()
    except OSError as error:
        raise InputError(f"Can't use {path}: {error.strerror}.") from error


def write_secret(path: Path, secret: str) -> None:
    """Replace the secret in this file. A new file is readable by its owner alone."""
    with FileLock(path.with_name("secrets.lock")):
        path.touch(mode=0o600)
        path.write_text(secret)
