"""The web server, with the embedded runner beside it."""

import socket
import sys
from argparse import ArgumentParser
from contextlib import nullcontext
from ipaddress import ip_address

import waitress
from django.conf import settings

from evalplatform.receiving import Channel
from evalplatform.wsgi import application
from worker.embedded import embedded_runner
from workspace.errors import InputError


def add_address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: loopback)")


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError("--port must be from 0 to 65535.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise InputError(f"Can't listen on port {port}: {error.strerror}. Try another --port.") from error


def base_url(listener: socket.socket) -> str:
    host = "[::1]" if listener.family == socket.AF_INET6 else "127.0.0.1"
    return settings.PUBLIC_URL or f"http://{host}:{listener.getsockname()[1]}"


def serve(listener: socket.socket) -> None:
    """Runs until Ctrl-C or SIGTERM."""
    if not settings.PUBLIC_URL and not ip_address(listener.getsockname()[0]).is_loopback:
        print(
            "Other computers will be refused until EVALPLATFORM_PUBLIC_URL names this one.", file=sys.stderr
        )
    server = waitress.create_server(
        application,
        sockets=[listener],
        threads=8,
        connection_limit=1000,
        asyncore_use_poll=True,
        log_socket_errors=False,
        **_proxy(listener),
    )
    server.channel_class = Channel
    with nullcontext() if settings.REDIS_URL else embedded_runner():
        server.run()


def _proxy(listener: socket.socket) -> dict[str, str]:
    """Behind a proxy, everyone would share its address, and so its limits."""
    if not settings.PROXY and not settings.PUBLIC_URL:
        return {}
    loopback = "::1" if listener.family == socket.AF_INET6 else "127.0.0.1"
    return {"trusted_proxy": settings.PROXY or loopback, "trusted_proxy_headers": "x-forwarded-for"}
