"""This module limits the size of a request, depending on whether the sender is logged in."""

from collections.abc import Callable

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.models import AnonymousUser, User
from django.contrib.sessions.backends.db import SessionStore
from django.db import close_old_connections
from django.http import HttpRequest, HttpResponse, parse_cookie

from workspace.core.phrasing import size
from workspace.teams.access import is_admitted

WITHOUT_ACCOUNT = 2 * 10**6  # bytes; subjects and the login send only short forms


def limit_without_login() -> int:
    """Return how many bytes anyone may send, so that smaller requests need no look at the database."""
    return min(WITHOUT_ACCOUNT, settings.MAX_UPLOAD)


def limit_for(user: User | AnonymousUser) -> int:
    """Return how many bytes the user may send in one request."""
    return settings.MAX_UPLOAD if is_admitted(user) else WITHOUT_ACCOUNT


def limit_for_cookies(cookies: str) -> int:
    """Return how many bytes the sender of this Cookie header may send, before Django sees the request."""
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
    close_old_connections()  # this thread's may have lain idle for days
    return limit_for(get_user(request))


def refusal(limit: int) -> str:
    """Return the message for a request that is over this limit."""
    if limit == settings.MAX_UPLOAD:
        return f"One upload can have at most {size(limit)}. Compress it, or use the command line."
    return f"Without logging in, a request can have at most {size(limit)}."


def limit_uploads(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Build the middleware that refuses large requests under other WSGI servers. Ours refuses them earlier.

    It must come before whatever reads POST.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        declared = request.META.get("CONTENT_LENGTH", "")
        length = int(declared) if declared.isdecimal() else 0
        if length > limit_without_login() and length > (limit := limit_for(request.user)):
            return HttpResponse(refusal(limit), status=413, content_type="text/plain; charset=utf-8")
        return get_response(request)

    return middleware
