"""This module describes a request for WSGI, with the visitor's address as a trusted proxy reports it."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote
from wsgiref.types import WSGIEnvironment

from django.conf import settings

WITH_PORT = re.compile(r"^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$")


def build_environ(scope: Mapping[str, Any]) -> WSGIEnvironment:
    """Translate an ASGI scope into a WSGI environment, which still lacks the body."""
    peer = scope["client"][0]
    environ = {
        "REQUEST_METHOD": scope["method"],
        "PATH_INFO": "/" + unquote(scope["raw_path"].decode("latin-1"), "latin-1").lstrip("/"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "REMOTE_ADDR": peer,
        "wsgi.url_scheme": "http",
    }
    is_proxy = _is_trusted_proxy(peer)
    for name, value in scope["headers"]:
        # With an underscore, a visitor's X_Forwarded_For would pass for the proxy's X-Forwarded-For.
        if b"_" in name or (name.startswith(b"x-forwarded-") and not is_proxy):
            continue
        key = name.decode().upper().replace("-", "_")
        key = key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"
        text = value.decode("latin-1")
        environ[key] = f"{environ[key]},{text}" if key in environ else text
    # The proxy wrote the last address, and the visitor any before it. Granian's wrapper may take the first.
    if visitor := environ.get("HTTP_X_FORWARDED_FOR", "").rpartition(",")[2].strip():
        environ["REMOTE_ADDR"] = WITH_PORT.sub(r"\1\2", visitor)
    if environ.get("HTTP_X_FORWARDED_PROTO") == "https":
        environ["wsgi.url_scheme"] = "https"
    return environ


def _is_trusted_proxy(peer: str) -> bool:
    """Return whether the peer may name the visitor. Behind a proxy, all would else share its limits."""
    peer = peer.removeprefix("::ffff:")  # how an IPv4 peer looks to a server on IPv6
    if settings.PROXY:
        return settings.PROXY in ("*", peer)
    return bool(settings.PUBLIC_URL) and peer in ("127.0.0.1", "::1")
