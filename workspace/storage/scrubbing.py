"""This module removes deleted rows from the database files that still hold them."""

import logging
import time
from contextlib import closing
from pathlib import Path

from axes.models import AccessAttempt
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections

from workspace.core.errors import InputError, first_line
from workspace.core.phrasing import listed
from workspace.files.outputs import is_backup

PATIENCE_SECONDS = 30
POSTGRESQL_WARNING = (
    "The rows are deleted, but PostgreSQL's files hold them until you clear those: "
    'see "Erasing" in docs/server/deployment.md.'
)
logger = logging.getLogger(__name__)


def scrub(retry: str) -> None:
    """Remove all traces of deleted rows from the home folder, or raise an error that says where they remain.

    Call it after the commit. `retry` tells the user how to try again.
    """
    try:
        # A failed login keeps the address that it was to lead to, which can be a search for an id.
        AccessAttempt.objects.update(get_data="", post_data="")
        cause = _rewrite_sqlite() if connection.vendor == "sqlite" else ""
    except DatabaseError as error:
        cause = first_line(error)
    if cause:
        raise InputError(f"The data are deleted, but the database's files still hold them: {cause}. {retry}")
    if connection.vendor != "sqlite":
        logger.warning(POSTGRESQL_WARNING)
    if copies := _copies_in_home():
        raise InputError(
            "The data are deleted, but older copies in the home folder may hold them. "
            f"Delete these: {listed(map(str, copies))}."
        )


def _rewrite_sqlite() -> str:
    """Rebuild the file from its live rows, and empty the write-ahead log. Return what prevented that."""
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as database, database.cursor() as cursor:
        # Zeroing rows as they go (secure_delete) would miss the copies that earlier writes left behind.
        cursor.execute("VACUUM")
        # Subjects can't write while a checkpoint waits for a reader, so it waits briefly and often.
        cursor.execute("PRAGMA busy_timeout = 200")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                return "a long read, such as a backup, is using them"
            time.sleep(0.5)
    return ""


def _copies_in_home() -> list[Path]:
    """List the backups in the home, and the SQLite file that a move to another database left there."""
    copies = [path for pattern in ("*.zip", "*/*.zip") for path in settings.HOME.glob(pattern)]
    copies = sorted(filter(is_backup, copies))
    usual, live = settings.HOME / "evalplatform.sqlite3", Path(connection.settings_dict["NAME"])
    if usual.exists() and usual.stat().st_size and usual.resolve() != live.resolve():
        copies.append(usual)
    return copies
