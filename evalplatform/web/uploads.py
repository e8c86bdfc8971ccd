"""How large a request may be. It is judged by its headers, before its body is stored."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from workspace.core.phrasing import size
from workspace.teams.access import is_admitted

WITHOUT_ACCOUNT = 2 * 10**6  # bytes; subjects and the login send only short forms


def limit_for(user: Any) -> int:
    return settings.MAX_UPLOAD if is_admitted(user) else WITHOUT_ACCOUNT


def refusal(limit: int) -> str:
    if limit == settings.MAX_UPLOAD:
        return f"One upload can have at most {size(limit)}. Compress it, or use the command line."
    return f"Without logging in, a request can have at most {size(limit)}."


def limiting(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """For other WSGI servers than ours, which refuses earlier. It must come before whatever reads POST."""

    def middleware(request: HttpRequest) -> HttpResponse:
        declared = request.META.get("CONTENT_LENGTH", "")
        length = int(declared) if declared.isdecimal() else 0
        if length > min(WITHOUT_ACCOUNT, settings.MAX_UPLOAD) and length > (limit := limit_for(request.user)):
            return HttpResponse(refusal(limit), status=413, content_type="text/plain; charset=utf-8")
        return get_response(request)

    return middleware
