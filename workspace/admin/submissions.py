"""This module makes an admin form act once, however often it is sent."""

import html
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import wraps
from hashlib import sha256
from typing import Any

from django.contrib import messages
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from django.utils.html import strip_tags
from django.utils.safestring import SafeString

from workspace.admin.edit_conflicts import SHOWN
from workspace.models import Submission

View = Callable[..., HttpResponseBase]
Messages = list[list[Any]]  # the level and the text of each
TOKEN = "csrfmiddlewaretoken"  # Django masks it afresh for each page, so it tells one page from another
FIRST_TOKEN = "first_token"  # forms.js adds it, as Back fetches the page again
WAIT_SECONDS = 30
KEEP_FOR = timedelta(days=90)  # a login lasts two weeks, and the next one outdates every page's token
REPEATED = "That form was sent twice, and acted once. To do the same again, reload its page."
UNFINISHED = (
    "That form was already sent, and has not finished: it is still being processed, or the server stopped. "
    "Check whether it took effect before you send it again."
)


@dataclass(frozen=True)
class GuardedView:
    """This pairs a view with the permission that it needs. A view that needs only "view" may be repeated."""

    view: View
    needs: str

    def __call__(self, request: HttpRequest, **arguments: object) -> HttpResponseBase:
        return self.view(request, **arguments)


def acting_once(view: View) -> View:
    """Wrap a view so that a repeated POST leads where the first one led, without running the view.

    A view has acted if it redirects without an error message. Any other POST may be sent again.
    """

    @wraps(view)
    def once(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method != "POST" or TOKEN not in request.POST or _only_reads(request):
            return view(request, *args, **kwargs)
        submission, is_first = _claim(_key_of(request))
        if not is_first:
            return _repeat(request, submission)
        earlier = len(_waiting_messages(request))
        try:
            response = view(request, *args, **kwargs)
        except Exception:
            submission.delete()
            raise
        _record(request, submission, response, _waiting_messages(request)[earlier:])
        return response

    return once


def _only_reads(request: HttpRequest) -> bool:
    match = request.resolver_match
    return match is not None and isinstance(match.func, GuardedView) and match.func.needs == "view"


def _key_of(request: HttpRequest) -> str:
    """Return a hash of the page and of what was typed into it. A POST with other values is no repeat."""
    page = request.POST.get(FIRST_TOKEN) or request.POST[TOKEN]
    typed = sorted(entry for entry in request.POST.lists() if entry[0] not in (TOKEN, FIRST_TOKEN, SHOWN))
    files = sorted((name, file.name, file.size) for name, sent in request.FILES.lists() for file in sent)
    return sha256(json.dumps([page, request.get_full_path(), typed, files]).encode()).hexdigest()


def _claim(key: str) -> tuple[Submission, bool]:
    """Return the key's row and whether this request made it. The unique key decides a race.

    After a double click the browser shows the second reply, so that one waits for the first's outcome. No
    transaction spans the view, since subjects would wait for SQLite's lock during a whole upload.
    """
    Submission.objects.filter(sent_at__lt=timezone.now() - KEEP_FOR).delete()
    while True:
        with suppress(IntegrityError):  # another request won, and has been refused since
            submission, is_first = Submission.objects.get_or_create(key=key)
            waited = timezone.now() - submission.sent_at
            if is_first or submission.acted or waited.total_seconds() > WAIT_SECONDS:
                return submission, is_first
        time.sleep(0.1)


def _record(request: HttpRequest, submission: Submission, response: HttpResponseBase, sent: Messages) -> None:
    """Store where a view that acted led and which messages it sent, or forget a POST that did nothing."""
    if not isinstance(response, HttpResponseRedirect) or any(level >= messages.ERROR for level, _ in sent):
        submission.delete()
        return
    # A list's own address may hold a search for an outside id, which must not outlive its erasure.
    submission.location = "" if response.url == request.get_full_path() else response.url
    submission.acted, submission.messages = True, sent
    submission.save()


def _repeat(request: HttpRequest, first: Submission) -> HttpResponseRedirect:
    """Answer a repeated POST with the first one's redirect and messages, and a warning."""
    if not first.acted:
        messages.warning(request, UNFINISHED)
        return HttpResponseRedirect(reverse("admin:index"))
    waiting = _waiting_messages(request)
    for level, text in [*first.messages, (messages.WARNING, REPEATED)]:
        if [level, text] not in waiting:
            messages.add_message(request, level, text)
    return HttpResponseRedirect(first.location or request.get_full_path())


def _waiting_messages(request: HttpRequest) -> Messages:
    """Return the level and plain text of each message that waits to be shown, and leave it waiting."""
    storage: Any = messages.get_messages(request)
    waiting = [[message.level, _plain_text(message.message)] for message in storage]
    storage.used = False
    return waiting


def _plain_text(message: object) -> str:
    return html.unescape(strip_tags(message)) if isinstance(message, SafeString) else str(message)
