"""The subjects' one link. The server decides what comes next, and each POST names its step."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseRedirect
from django.views import csrf
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from annotation.models import Study, Subject, new_token
from annotation.spec.platforms import BrokenLink, Exit, Origin, exit_for
from annotation.spec.recruiting import Outcome
from annotation.studies.change_log import SUBJECT
from annotation.studies.rate_limit import count_arrival, count_try, forgive_tries, network_of
from annotation.subjects import admission, seating
from annotation.subjects.outcomes import exit_of, set_withdrawn
from annotation.web.browsers import Browser, seal
from annotation.web.db_errors import with_study
from annotation.web.pages import Pages, posted_options
from annotation.web.steps import contradicts_stored_answer, next_step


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
    browser = Browser.of(request)
    if pages.side_page == "hand-on":
        response, browser = _hand_on(pages, study, browser, origin)
    else:
        response, browser = _visit(pages, study, browser, origin)
    if response is None:  # after a POST, so that a reload sends nothing twice
        response = HttpResponseRedirect(pages.link(), status=303)
    # The token comes before the seat, so that a double click on the button is one subject.
    replace(browser, token=browser.token or new_token()).save(request, response)
    return response


def _visit(
    pages: Pages, study: Study, browser: Browser, origin: Origin
) -> tuple[HttpResponse | None, Browser]:
    request = pages.request
    person = admission.find_person(study, browser.token, origin)
    may_be_a_guess = origin.is_guessable and not (person and browser.has_served(study, person))
    # Past the limit every id is met as a new one, so that a guesser can't tell which are in use.
    limited = may_be_a_guess and not count_try(study, network_of(request))
    if person and not limited:
        pages = replace(pages, seal=seal(study, person.token, person))
        browser = browser.serving(study, person)
    if request.POST.get("seal", pages.seal) != pages.seal:
        return (pages.notice("guessing", 429) if limited else pages.notice("outdated", 409)), browser
    if not person or limited:
        return _newcomer(pages, study, browser, origin, limited), browser
    if request.method == "POST" and "seal" not in request.POST:  # such as a second click on the consent
        return None, browser
    if isinstance(person, Subject):
        return _seated(pages, study, person, browser), browser
    return pages.end("screened", exit_of(pages.spec.recruiting, person)), browser


def _newcomer(
    pages: Pages, study: Study, browser: Browser, origin: Origin, limited: bool
) -> HttpResponse | None:
    request, spec = pages.request, pages.spec

    def way_out(outcome: Outcome) -> Exit:
        return exit_for(spec.recruiting, study.code_secret, outcome, origin)

    def refuse(page: HttpResponse | None) -> HttpResponse | None:
        """Past the limit this may be a returning subject, to whom the study is neither full nor paused."""
        return pages.notice("guessing", 429) if limited else page

    if study.status != Study.Status.OPEN:
        return refuse(pages.notice(study.status))
    if not admission.has_right_link(spec, origin):
        return refuse(pages.notice("link", 403))
    if admission.is_barred(study, spec, origin):
        return refuse(pages.end("barred", way_out(Outcome.TURNED_AWAY)))
    if pages.side_page == "declined":
        return pages.end("declined", way_out(Outcome.NO_CONSENT))
    if not (seats := seating.seats_for(study, origin, most=1)):
        # The first of a double click may just have taken the last seat.
        return None if request.method == "POST" else refuse(pages.end("full", way_out(Outcome.TURNED_AWAY)))
    text = admission.consent_text(spec, origin)
    version = admission.version_of(text)
    if request.method != "POST":
        return replace(pages, trials=seats[0].length).consent(
            text, version, way_out(Outcome.NO_CONSENT) != Exit()
        )
    # If the text has been amended since it was shown, it is shown again.
    agreed = request.POST.get("consent") == "yes" and request.POST.get("version", version) == version
    if not agreed or not browser.token:
        return None
    answers = list(filter(None, posted_options(request, spec.recruiting.screening)))
    if len(answers) < len(spec.recruiting.screening):
        return pages.screening(version)
    return _admit(pages, study, browser, origin, answers)


def _admit(
    pages: Pages, study: Study, browser: Browser, origin: Origin, answers: list[str]
) -> HttpResponse | None:
    network = network_of(pages.request)
    if not count_arrival(study, network, pages.spec.recruiting.most_per_address):
        return pages.notice("crowded", 429)
    admission.admit(study, pages.spec, browser.token, origin, answers)
    if origin.is_guessable and (person := admission.find_person(study, browser.token, origin)):
        if not browser.took_consent_of(person):
            return pages.notice("guessing", 429)
        if isinstance(person, Subject):  # one try for the link, and one for each page that they have sent
            forgive_tries(study, network, 3 if answers else 2)
    return None


def _seated(pages: Pages, study: Study, subject: Subject, browser: Browser) -> HttpResponse | None:
    spec, posted = pages.spec, pages.request.method == "POST"
    task = spec.task(subject.seat.task)
    pages = replace(pages, task=task, trials=subject.seat.length, may_withdraw=not subject.withdrawn_at)
    if pages.may_withdraw and pages.side_page == "withdraw":
        return _withdraw(pages, subject, browser)
    if posted and contradicts_stored_answer(pages, subject):
        return HttpResponseRedirect(pages.link("answered"), status=303)
    if subject.withdrawn_at or subject.finished_at or subject.stopped:
        reason = "withdrawn" if subject.withdrawn_at else "done" if subject.finished_at else "failed"
        way_out = exit_of(spec.recruiting, subject)
        # To someone who was stopped, handing on would be a second chance.
        pages = replace(pages, may_hand_on=not subject.stopped)
        return (
            None
            if posted
            else pages.end(reason, way_out, debrief=spec.recruiting.debrief, label=subject.label)
        )
    if study.status == Study.Status.CLOSED:
        return pages.notice("closed")
    return next_step(pages, subject)


def _withdraw(pages: Pages, subject: Subject, browser: Browser) -> HttpResponse | None:
    if not browser.took_consent_of(subject):  # others may know their id, or guess it
        return pages.withdraw_elsewhere(subject.label)
    if "withdraw" in pages.request.POST:
        set_withdrawn(Subject.objects.filter(pk=subject.pk), True, SUBJECT)
    return None if pages.request.method == "POST" else pages.withdraw()


def _hand_on(pages: Pages, study: Study, browser: Browser, origin: Origin) -> tuple[HttpResponse, Browser]:
    """Make a shared computer forget whoever has used it."""
    request = pages.request
    browser = replace(browser, token=browser.token or new_token())
    pages = replace(pages, seal=seal(study, browser.token))
    if request.method != "POST":
        return pages.hand_on(), browser
    if request.POST.get("seal") != pages.seal:  # the next person may be at work already
        return pages.notice("outdated", 409), browser
    if origin.outside_id or pages.spec.recruiting.admit != "anyone":  # the next one brings their own link
        return pages.notice("handed_on"), browser.handed_on()
    return HttpResponseRedirect(request.path, status=303), browser.handed_on()


def cookies_refused(request: HttpRequest, reason: str = "") -> HttpResponse:
    """A failed CSRF check. For a subject it nearly always means a blocked or cleared cookie."""
    match = request.resolver_match
    if match and match.url_name == "take_part":
        return with_study(lambda pages, _: pages.notice("cookies", 403))(request, match.kwargs["slug"])
    return csrf.csrf_failure(request, reason)
