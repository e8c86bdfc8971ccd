"""A seated subject's next page. A step gives None after a POST that it took, or that was for another step."""

from django.db import transaction
from django.http import HttpResponse

from annotation import answering, conduct
from annotation.design.quality import Check
from annotation.design.recruiting import Outcome, Practice
from annotation.leaving import store_terms
from annotation.lookups import trial_in
from annotation.models import Subject
from annotation.pages import Pages, posted_number, posted_options, response_times
from annotation.practice import practice_page, practice_pages


def next_step(pages: Pages, subject: Subject) -> HttpResponse | None:
    recruiting, quality = pages.spec.recruiting, pages.spec.quality
    practice = recruiting.practice_for(subject.seat.task)
    if not subject.started_at:
        return _instructions(pages, subject)
    if subject.practised < len(practice_pages(practice)):
        return _practice(pages, subject, practice)
    if check := quality.check_due(subject.checked, subject.answered, subject.seat.length):
        return _check(pages, subject, check)
    if recruiting.break_every and subject.answered >= subject.rested + recruiting.break_every:
        return _break(pages, subject)
    return _trial(pages, subject)


def contradicts_stored_answer(pages: Pages, subject: Subject) -> bool:
    """Say whether the POST gives a new answer to a page that was answered, as from a second tab."""
    trial, check = (posted_number(pages.request, name) or 0 for name in ("trial", "check"))
    if 0 < trial <= subject.answered:
        form = pages.form(trial, *answering.shown_in(trial_in(subject.seat_id, trial)))
        return form.is_valid() and form.answers() != answering.stored_answers(subject, trial, form.criteria)
    if 0 < check <= subject.checked:
        [answer] = posted_options(pages.request, [pages.spec.quality.checks[check - 1]])
        return answer is not None and not subject.checks.filter(number=check, answer=answer).exists()
    return False


def _is_stale(pages: Pages, name: str, value: object) -> bool:
    return pages.request.method == "POST" and pages.request.POST.get(name) != str(value)


def _instructions(pages: Pages, subject: Subject) -> HttpResponse | None:
    if "start" in pages.request.POST:
        answering.start(subject)
    return None if pages.request.method == "POST" else pages.instructions()


def _practice(pages: Pages, subject: Subject, practice: list[Practice]) -> HttpResponse | None:
    place = subject.practised + 1
    if _is_stale(pages, "trial", -place):
        return None
    page = practice_page(pages, practice, place, len(answering.next_trial(subject).stimuli))
    if page is None:
        answering.pass_practice_page(subject)
    return page


def _check(pages: Pages, subject: Subject, check: Check) -> HttpResponse | None:
    number = subject.checked + 1
    if _is_stale(pages, "check", number):
        return None
    [answer] = posted_options(pages.request, [check])
    if answer is None:
        return pages.check(number, check, subject.answered + 1)
    conduct.answer_check(subject, pages.spec.quality, number, answer)
    return None


def _break(pages: Pages, subject: Subject) -> HttpResponse | None:
    if pages.request.method != "POST":
        return pages.interlude("break", {"rested": subject.answered}, subject.answered)
    if not _is_stale(pages, "rested", subject.answered):
        answering.end_break(subject)
    return None


def _trial(pages: Pages, subject: Subject) -> HttpResponse | None:
    if _is_stale(pages, "trial", subject.answered + 1):
        return None
    trial, quality = answering.next_trial(subject), pages.spec.quality
    form = pages.form(trial.number, *answering.shown_in(trial))
    if not form.is_valid():
        return pages.trial(trial.number, form)
    times = response_times(pages.request)
    with transaction.atomic():
        stored = answering.record_answer(subject, trial, form.answers(), *times, criteria=form.criteria)
        if stored and trial.number == subject.seat.length:
            store_terms(subject, Outcome.COMPLETED)
            if quality.exclude:
                conduct.apply_rules(subject, quality)
    return None
