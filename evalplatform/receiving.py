"""How waitress treats a connection.

It stores a whole body before Django sees the request, so it applies the upload limit itself.
"""

from copy import copy
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection
from django.http import HttpRequest, parse_cookie
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import RequestEntityTooLarge

from evalplatform.web.uploads import WITHOUT_ACCOUNT, limit_for, refusal

KEPT_ALIVE = 32  # connections
KEPT_AFTER_POST = 500  # more, since a request for the next page follows at once


class Parser(HTTPRequestParser):
    adj: Any
    error: Any
    expect_continue: bool

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.chunked or self.content_length > min(WITHOUT_ACCOUNT, settings.MAX_UPLOAD):
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = limit_for(_user_of(self.headers.get("COOKIE", ""))) + 1

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if isinstance(self.error, RequestEntityTooLarge):
            self.error = RequestEntityTooLarge(refusal(self.adj.max_request_body_size - 1))
            self.expect_continue = False  # or waitress would ask for the body after all
        return consumed


class Channel(HTTPChannel):
    parser_class = Parser

    def service(self) -> None:
        # Waitress polls every open connection several times a request, and at its limit accepts no more.
        # Closing one with its reply, and not when it has been idle, can't cross a request on its way.
        request = self.requests[0]
        is_post = getattr(request, "command", "") == "POST"  # a malformed request has none
        if len(self.server.active_channels) > (KEPT_AFTER_POST if is_post else KEPT_ALIVE):
            request.headers["CONNECTION"] = "close"
        super().service()

    def writable(self) -> bool:
        if not self.total_outbufs_len:
            return super().writable()
        with self.outbuf_lock:  # or the main thread spins for as long as another one is sending
            return super().writable()

    def __repr__(self) -> str:
        return "<a connection>"  # waitress logs this on errors, and its own holds the address


class Sockets(dict[int, Any]):
    """Waitress's loop asks each of the `items` what it waits for, several times a request.

    One whose request is being served, or queued, waits for nothing until there is a reply to send. Asking
    those too would make the server slower the longer its queue is, so that it never caught up.
    """

    def items(self) -> Any:
        found = list(self.values())
        return [(s._fileno, s) for s in found if not getattr(s, "requests", None) or s.total_outbufs_len]


def _user_of(cookies: str) -> Any:
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
    connection.close()  # this thread's may have lain idle for days
    return get_user(request)
