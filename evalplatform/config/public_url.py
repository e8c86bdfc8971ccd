"""This module handles the address under which others reach the server, through a proxy or directly."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from workspace.core.errors import InputError

URL_PATTERN = re.compile(
    r"(?P<scheme>https?)://(?P<host>[a-z0-9.-]+|\[[0-9a-f:]+\])(?::(?P<port>\d{1,5}))?"
    r"(?P<path>(?:/[\w~-][\w.~-]*)*)/*",
    re.ASCII | re.IGNORECASE,
)
USUAL_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class PublicUrl:
    """These are the parts of the address that visitors type."""

    scheme: str
    host: str
    port: int
    path: str  # empty, or such as /lab

    @property
    def authority(self) -> str:
        """Return the host and port as a browser writes them in Origin, which omits the usual port."""
        return self.host if self.port == USUAL_PORTS[self.scheme] else f"{self.host}:{self.port}"

    @property
    def origin(self) -> str:
        """Return the address without its sub-path."""
        return f"{self.scheme}://{self.authority}"

    def __str__(self) -> str:
        return self.origin + self.path


def parse_public_url(text: str) -> PublicUrl:
    """Split an address into its parts, or raise InputError if it can't be a server's."""
    found = URL_PATTERN.fullmatch(text.strip())
    if not found or int(found["port"] or 0) > 65535:
        raise InputError(
            "--public-url or EVALPLATFORM_PUBLIC_URL must look like "
            "https://studies.example.org or https://example.org/lab."
        )
    scheme = found["scheme"].lower()
    return PublicUrl(scheme, found["host"].lower(), int(found["port"] or USUAL_PORTS[scheme]), found["path"])


def remember_url(home: Path, url: str) -> None:
    """Store the server's address, so that commands in another shell print links that it answers."""
    if not url:
        (home / "public-url").unlink(missing_ok=True)
    elif url != remembered_url(home):
        (home / "public-url").write_text(url)


def remembered_url(home: Path) -> str:
    """Return the public address of the latest `serve`, or an empty string if it had none."""
    try:
        return (home / "public-url").read_text().strip()
    except OSError:
        return ""


def mounted(application: WSGIApplication, url: PublicUrl) -> WSGIApplication:
    """Wrap the application so that it sees each request as the visitor made it.

    A proxy may keep the sub-path or strip it.
    """

    def as_visited(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        if f"{path}/".startswith(f"{url.path}/"):
            environ["PATH_INFO"] = path.removeprefix(url.path)
        # A proxy that says nothing is taken to do TLS, or its visitors would be redirected for ever.
        plain = environ.get("HTTP_X_FORWARDED_PROTO") == "http"
        environ["wsgi.url_scheme"] = "http" if plain else url.scheme
        return application(environ, start_response)

    return as_visited
