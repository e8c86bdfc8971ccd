"""The subjects' one link. The server decides what comes next, and each POST names its step."""

import re
from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseRedirect
from django.views import csrf
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from annotation import admission, seating
from annotation.addresses import count_arrival, network_of
from annotation.changes import SUBJECT
from annotation.design.platforms import BrokenLink, Exit, Origin, exit_for
from annotation.design.recruiting import Outcome
from annotation.leaving import exit_of, set_withdrawn
from annotation.models import Study, Subject, new_token
from annotation.outages import with_study
from annotation.pages import Pages, posted_options
from annotation.steps import next_step

COOKIE = "subject"


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def take_part(request: HttpRequest, slug: str) -> HttpResponse:
    if _is_cut_short(request):
        return HttpResponseBadRequest()
    return _take_part(request, slug)


def _is_cut_short(request: HttpRequest) -> bool:
    """Some WSGI servers pass on half a body, in which a rating of 100 may read 10."""
    is_form = request.method == "POST" and request.content_type == "application/x-www-form-urlencoded"
    return is_form and str(len(request.body)) != (request.META.get("CONTENT_LENGTH") or "0")


@with_study
def _take_part(pages: Pages, study: Study) -> HttpResponse:
    request = pages.request
    try:
        origin = admission.origin_of(study, pages.spec, request.GET)
    except BrokenLink:
        return pages.notice("link", 400)
    cookie = request.COOKIES.get(COOKIE, "")
    token = cookie if re.fullmatch("[0-9a-f]{32}", cookie) else ""
    if subject := seating.find_subject(study, token, origin):
        response, token = _seated(pages, study, subject), subject.token
    elif person := admission.find_screened_out(study, token, origin):
        response, token = pages.end("screened", exit_of(study, pages.spec.recruiting, person)), person.token
    else:
        # The token comes before the seat, so that a double click on the button is one subject.
        response, token = _newcomer(pages, study, token, origin), token or new_token()
    if response is None:  # after a POST, so that a reload sends nothing twice
        response = HttpResponseRedirect(pages.link(), status=303)
    if token != cookie:
        response.set_cookie(
            COOKIE,
            token,
            max_age=timedelta(days=365),
            path=request.path,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
    return response


def _newcomer(pages: Pages, study: Study, token: str, origin: Origin) -> HttpResponse | None:
    request, spec = pages.request, pages.spec

    def way_out(outcome: Outcome) -> Exit:
        return exit_for(spec.recruiting, study.code_secret, outcome, origin)

    if study.status != Study.Status.OPEN:
        return pages.notice(study.status)
    if not admission.has_right_link(spec, origin):
        return pages.notice("link", 403)
    if admission.is_barred(study, spec, origin):
        return pages.end("barred", way_out(Outcome.TURNED_AWAY))
    if request.GET.get("page") == "declined":
        return pages.end("declined", way_out(Outcome.NO_CONSENT))
    if not (seats := seating.seats_for(study, origin, most=1)):
        # The first of a double click may just have taken the last seat.
        return None if request.method == "POST" else pages.end("full", way_out(Outcome.TURNED_AWAY))
    text = admission.consent_text(spec, origin)
    version = admission.version_of(text)
    if request.method != "POST":
        return replace(pages, trials=seats[0].length).consent(
            text, version, way_out(Outcome.NO_CONSENT) != Exit()
        )
    # If the text has been amended since it was shown, it is shown again.
    agreed = request.POST.get("consent") == "yes" and request.POST.get("version", version) == version
    if not agreed or not (token or origin.outside_id):
        return None
    answers = list(filter(None, posted_options(request, spec.recruiting.screening)))
    if len(answers) < len(spec.recruiting.screening):
        return pages.screening(version)
    if not count_arrival(study, network_of(request), spec.recruiting.most_per_address):
        return pages.notice("crowded", 429)
    admission.admit(study, spec, token, origin, answers)
    return None


def _seated(pages: Pages, study: Study, subject: Subject) -> HttpResponse | None:
    request, spec, posted = pages.request, pages.spec, pages.request.method == "POST"
    pages = Pages(
        request,
        spec,
        spec.task(subject.seat.task),
        subject.seat.length,
        may_withdraw=not subject.withdrawn_at,
    )
    if pages.may_withdraw and request.GET.get("page") == "withdraw":
        if "withdraw" in request.POST:
            set_withdrawn(Subject.objects.filter(pk=subject.pk), True, SUBJECT)
        return None if posted else pages.withdraw()
    if subject.withdrawn_at or subject.finished_at or subject.stopped:
        reason = "withdrawn" if subject.withdrawn_at else "done" if subject.finished_at else "failed"
        way_out = exit_of(study, spec.recruiting, subject)
        return (
            None
            if posted
            else pages.end(reason, way_out, debrief=spec.recruiting.debrief, label=subject.label)
        )
    if study.status == Study.Status.CLOSED:
        return pages.notice("closed")
    return next_step(pages, subject)


def cookies_refused(request: HttpRequest, reason: str = "") -> HttpResponse:
    """A failed CSRF check. For a subject it nearly always means a blocked or cleared cookie."""
    match = request.resolver_match
    if match and match.url_name == "take_part":
        return with_study(lambda pages, _: pages.notice("cookies", 403))(request, match.kwargs["slug"])
    return csrf.csrf_failure(request, reason)
