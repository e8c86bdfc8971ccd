"""This module sets up the log that a server or worker writes to standard error.

It must not say who took part.
"""

import logging
import re
from importlib.metadata import version
from ipaddress import ip_address

from django.conf import settings
from django.db import connection

QUERY = re.compile(r"(?:\?|%3F)[^\s'\"]*(?:=|%3D)[^\s'\"]*", re.IGNORECASE)
ROW = re.compile(r"\bDETAIL: .*")  # PostgreSQL quotes the row that it refused
ADDRESS = re.compile(
    r"(?<![\w:.])(?:[0-9a-f]{0,4}:){2,7}(?:\d+(?:\.\d+){3}|[0-9a-f]{0,4})(?![\w:])|\b\d{1,3}(?:\.\d{1,3}){3}\b",
    re.IGNORECASE,
)
PLAIN_START = re.compile(r"(?:/[\w.-]*){0,2}", re.ASCII)
logger = logging.getLogger(__name__)


class RedactingFormatter(logging.Formatter):
    """This formatter removes addresses and ids from whole entries, as tracebacks quote them too."""

    def format(self, record: logging.LogRecord) -> str:
        text = ROW.sub("DETAIL: [row]", QUERY.sub("?[query]", super().format(record)))
        return ADDRESS.sub(_redact_address, text)


def _redact_address(found: re.Match[str]) -> str:
    try:
        address = ip_address(found[0])
    except ValueError:  # such as a time of day
        return found[0]
    return found[0] if address.is_loopback or address.is_unspecified else "[address]"


class FailedRequests(logging.Filter):
    """This filter shortens Django's entries on failed requests to a status, a method and a path.

    Django makes no entry for a request that succeeds, so those cost nothing.
    """

    def filter(self, record: logging.LogRecord) -> bool:
        request, status = getattr(record, "request", None), getattr(record, "status_code", None)
        if request is not None and status is not None:
            path = request.path_info
            # A mangled link can have its id anywhere in the path.
            if (status == 404 or not request.resolver_match) and (start := PLAIN_START.match(path)):
                path = path if start[0].rstrip("/") == path.rstrip("/") else f"{start[0]}..."
            record.msg, record.args = "%s %s %s", (status, request.method, ascii(path)[1:-1])
        return True


def log_info() -> None:
    """Log what happens to jobs too, as a server or worker does. Other commands show progress instead."""
    for package in ("evalplatform", "worker"):
        logging.getLogger(package).setLevel(logging.INFO)


def announce(doing: str) -> None:
    """Start the log of a server or worker with a line on what it does, and on which installation."""
    log_info()
    logger.info(
        "evalplatform %s %s. Home: %s. Database: %s. Jobs: %s.",
        *(version("evalplatform"), doing, settings.HOME, connection.display_name),
        "through Redis" if settings.REDIS_URL else "in this process",
    )
