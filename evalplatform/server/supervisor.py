"""The web server, with the embedded runner beside it."""

import gc
import socket
import sys
from argparse import ArgumentParser
from contextlib import nullcontext
from functools import partial
from ipaddress import ip_address

import waitress
from django.conf import settings

from evalplatform.config.logs import announce
from evalplatform.config.public_url import parse_public_url, remember
from evalplatform.forking import copies
from evalplatform.lanes import Lanes
from evalplatform.receiving import Channel, Sockets
from evalplatform.wsgi import application
from worker.embedded import embedded_runner
from workspace.core.errors import InputError


def add_address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: loopback)")
    # The settings depend on it, so cli.py reads it before Django starts.
    parser.add_argument(
        "--public-url",
        metavar="URL",
        help="such as https://example.org/lab (default: EVALPLATFORM_PUBLIC_URL, else this computer only)",
    )


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError("--port must be from 0 to 65535.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise InputError(f"Can't listen on port {port}: {error.strerror}. Try another --port.") from error


def base_url(listener: socket.socket) -> str:
    """What goes before a path from `reverse`, which has the sub-path already."""
    if settings.PUBLIC_URL:
        return parse_public_url(settings.PUBLIC_URL).origin
    host = "[::1]" if listener.family == socket.AF_INET6 else "127.0.0.1"
    return f"http://{host}:{listener.getsockname()[1]}"


def serve(listener: socket.socket, processes: int = 1) -> None:
    """Runs until Ctrl-C or SIGTERM."""
    host, port = listener.getsockname()[:2]
    announce(f"listens on {host}, port {port}, for {settings.PUBLIC_URL or 'this computer'}")
    remember(settings.HOME, settings.PUBLIC_URL)
    if not settings.PUBLIC_URL and not ip_address(host).is_loopback:
        print("Other computers will be refused until --public-url names this one.", file=sys.stderr)
    gc.freeze()  # or each full collection walks all that was imported, while every subject waits
    answer = partial(_answer_requests, listener)
    with copies(processes - 1, answer), nullcontext() if settings.REDIS_URL else embedded_runner():
        answer()


def _answer_requests(listener: socket.socket) -> None:
    server = waitress.create_server(
        application,
        map=Sockets(),
        sockets=[listener],
        threads=8,
        connection_limit=1000,
        asyncore_use_poll=True,
        log_socket_errors=False,
        **_proxy(listener),
    )
    server.channel_class, server.task_dispatcher = Channel, Lanes(server.task_dispatcher)
    server.run()


def _proxy(listener: socket.socket) -> dict[str, str]:
    """Behind a proxy, everyone would share its address, and so its limits."""
    if not settings.PROXY and not settings.PUBLIC_URL:
        return {}
    loopback = "::1" if listener.family == socket.AF_INET6 else "127.0.0.1"
    return {
        "trusted_proxy": settings.PROXY or loopback,
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
    }
