"""The subjects' one link. The server decides what comes next, and each POST names its step."""

import re
import secrets
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.views import csrf
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from annotation import answering, seating
from annotation.models import Study, Subject
from annotation.pages import Pages, posted_number, response_times

COOKIE = "subject"


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def take_part(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    token = request.COOKIES.get(COOKIE, "")
    token = token if re.fullmatch("[0-9a-f]{32}", token) else ""
    if subject := token and seating.find_subject(study, token):
        return _seated(request, study, subject)
    return _newcomer(request, study, token)


def _again(request: HttpRequest) -> HttpResponse:
    """After a POST, so that a reload sends nothing twice."""
    return HttpResponseRedirect(request.path, status=303)


def _newcomer(request: HttpRequest, study: Study, token: str) -> HttpResponse:
    pages = Pages(request, study.spec, trials=study.items.count())
    if study.status != Study.Status.OPEN:
        return pages.notice(study.status)
    if request.method == "POST":
        if token and request.POST.get("consent") == "yes":
            seating.join(study, token)
        return _again(request)
    if not seating.free_seats(study).exists():
        return pages.notice("full")
    # The token comes before the seat, so that a double click on the button is one subject.
    response = pages.consent()
    response.set_cookie(
        COOKIE,
        token or secrets.token_hex(16),
        max_age=timedelta(days=365),
        path=request.path,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _seated(request: HttpRequest, study: Study, subject: Subject) -> HttpResponse:
    spec, posted = study.spec, request.method == "POST"
    pages = Pages(request, spec, spec.task(subject.seat.task), subject.seat.length)
    if subject.finished_at:
        return _again(request) if posted else pages.done(subject.code)
    if study.status == Study.Status.CLOSED:
        return pages.notice("closed")
    if not subject.started_at:
        if "start" in request.POST:
            answering.start(subject)
        return _again(request) if posted else pages.instructions()
    if posted and posted_number(request, "trial") != subject.answered + 1:
        return _again(request)
    trial = answering.next_trial(subject)
    form = pages.form(trial.number, *answering.shown_in(trial))
    if not form.is_valid():
        return pages.trial(trial.number, form)
    answering.record_answer(subject, trial, form.answers(), *response_times(request), criteria=form.criteria)
    return _again(request)


def cookies_refused(request: HttpRequest, reason: str = "") -> HttpResponse:
    """A failed CSRF check. For a subject it nearly always means a blocked or cleared cookie."""
    match = request.resolver_match
    if match and match.url_name == "take_part":
        return Pages(request, get_object_or_404(Study, slug=match.kwargs["slug"]).spec).notice("cookies", 403)
    return csrf.csrf_failure(request, reason)
