"""This module tells an unavailable database or a full disk from a bug, and waits for either to recover."""

import errno
import logging
import os
from collections.abc import Callable
from threading import Event
from typing import TypeVar

from django.db import DatabaseError, InterfaceError, OperationalError, connection

from workspace.core.errors import causes, first_line

RETRY_SECONDS = 1
# PostgreSQL's codes for a broken connection, a shutdown, too many clients, and a transaction left idle.
OUTAGE_CODES = ("08", "57P", "53300", "25P03")
DISK_FULL_MESSAGES = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))
Result = TypeVar("Result")
logger = logging.getLogger(__name__)


def is_outage(error: BaseException) -> bool:
    """Return whether the error means that the database is unreachable or busy for now."""
    return any(map(_is_unavailable, causes(error)))


def _is_unavailable(error: BaseException) -> bool:
    if (cause := error.__cause__) and hasattr(cause, "pgcode"):
        unanswered = type(error) in (OperationalError, InterfaceError, DatabaseError)
        return cause.pgcode.startswith(OUTAGE_CODES) if cause.pgcode else unanswered
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def is_disk_full(error: BaseException) -> bool:
    """Return whether the error means that a disk is full.

    It goes by the message, since PostgreSQL, safetensors and tokenizers pass on nothing else.
    """
    return any(
        getattr(cause, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
        or any(words in str(cause) for words in DISK_FULL_MESSAGES)
        for cause in causes(error)
    )


def retry_on_outage(action: Callable[[], Result], stopping: Event | None = None) -> Result:
    """Call the action, and retry while the database is unavailable or full, until `stopping` is set.

    The action must be safe to repeat.
    """
    stopping, has_warned = stopping or Event(), False
    while True:
        try:
            return action()
        except (DatabaseError, InterfaceError) as error:
            if connection.in_atomic_block or not (is_outage(error) or is_disk_full(error)):
                raise
            connection.close()
            if not has_warned:
                logger.warning("Waiting for the database: %s", first_line(error))
            has_warned = True
            if stopping.wait(RETRY_SECONDS):
                raise


def wait_for_database() -> None:
    """Wait until the database answers, on a new connection if the old one died during long work.

    Call it before a transaction, which can't be retried.
    """
    retry_on_outage(lambda: connection.cursor().execute("SELECT 1"))
