"""Telling a database that is away, or a disk that is full, from a bug; and waiting for either to mend."""

import errno
import logging
import os
from collections.abc import Callable, Iterator
from itertools import count
from threading import Event
from typing import TypeVar

from django.db import DatabaseError, InterfaceError, OperationalError, connection

from workspace.core.errors import gist

RETRY_SECONDS = 1
# PostgreSQL's codes for a broken connection, a shutdown, too many clients, and a transaction left idle.
AWAY = ("08", "57P", "53300", "25P03")
FULL = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))
Result = TypeVar("Result")
logger = logging.getLogger(__name__)


def is_outage(error: BaseException) -> bool:
    return any(map(_says_away, _with_causes(error)))


def _says_away(error: BaseException) -> bool:
    if hasattr(error.__cause__, "pgcode"):
        code = error.__cause__.pgcode  # type: ignore[union-attr]
        unanswered = type(error) in (OperationalError, InterfaceError, DatabaseError)
        return code.startswith(AWAY) if code else unanswered
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def is_disk_full(error: BaseException) -> bool:
    """By the words, since PostgreSQL, safetensors and tokenizers pass on nothing else."""
    return any(
        getattr(one, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
        or any(words in str(one) for words in FULL)
        for one in _with_causes(error)
    )


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def patiently(action: Callable[[], Result], stopping: Event | None = None) -> Result:
    """Tries again while the database is away or full, until `stopping`. The action must bear repeating."""
    stopping, tries = stopping or Event(), count()
    while True:
        try:
            return action()
        except (DatabaseError, InterfaceError) as error:
            if connection.in_atomic_block or not (is_outage(error) or is_disk_full(error)):
                raise
            connection.close()
            if not next(tries):
                logger.warning("Waiting for the database: %s", gist(error))
            if stopping.wait(RETRY_SECONDS):
                raise


def wait_for_database() -> None:
    """Before a transaction, which can't be repeated: the connection may have died during long work."""
    patiently(lambda: connection.cursor().execute("SELECT 1"))
