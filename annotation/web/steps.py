"""A seated subject's next page. A step gives None after a POST that it took, or that was for another step."""

from django.db import transaction
from django.http import HttpResponse

from annotation.models import Subject
from annotation.spec.quality import Check
from annotation.spec.recruiting import Outcome, Practice
from annotation.subjects import answers, quality_flags
from annotation.subjects.lookups import trial_in
from annotation.subjects.outcomes import store_terms
from annotation.web.pages import Pages, posted_number, posted_options, response_times
from annotation.web.practice import practice_page, practice_pages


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
        form = pages.form(trial, *answers.shown_in(trial_in(subject.seat_id, trial)))
        return form.is_valid() and form.answers() != answers.stored_answers(subject, trial, form.criteria)
    if 0 < check <= subject.checked:
        [answer] = posted_options(pages.request, [pages.spec.quality.checks[check - 1]])
        return answer is not None and not subject.checks.filter(number=check, answer=answer).exists()
    return False


def _is_stale(pages: Pages, name: str, value: object) -> bool:
    return pages.request.method == "POST" and pages.request.POST.get(name) != str(value)


def _instructions(pages: Pages, subject: Subject) -> HttpResponse | None:
    if "start" in pages.request.POST:
        answers.start(subject)
    return None if pages.request.method == "POST" else pages.instructions()


def _practice(pages: Pages, subject: Subject, practice: list[Practice]) -> HttpResponse | None:
    place = subject.practised + 1
    if _is_stale(pages, "trial", -place):
        return None
    page = practice_page(pages, practice, place, len(answers.next_trial(subject).stimuli))
    if page is None:
        answers.pass_practice_page(subject)
    return page


def _check(pages: Pages, subject: Subject, check: Check) -> HttpResponse | None:
    number = subject.checked + 1
    if _is_stale(pages, "check", number):
        return None
    [answer] = posted_options(pages.request, [check])
    if answer is None:
        return pages.check(number, check, subject.answered + 1)
    quality_flags.answer_check(subject, pages.spec.quality, number, answer)
    return None


def _break(pages: Pages, subject: Subject) -> HttpResponse | None:
    if pages.request.method != "POST":
        return pages.interlude("break", {"rested": subject.answered}, subject.answered)
    if not _is_stale(pages, "rested", subject.answered):
        answers.end_break(subject)
    return None


def _trial(pages: Pages, subject: Subject) -> HttpResponse | None:
    if _is_stale(pages, "trial", subject.answered + 1):
        return None
    trial, quality = answers.next_trial(subject), pages.spec.quality
    form = pages.form(trial.number, *answers.shown_in(trial))
    if not form.is_valid():
        return pages.trial(trial.number, form)
    times = response_times(pages.request)
    with transaction.atomic():
        stored = answers.record_answer(subject, trial, form.answers(), *times, criteria=form.criteria)
        if stored and trial.number == subject.seat.length:
            store_terms(subject, Outcome.COMPLETED)
            if quality.exclude:
                quality_flags.apply_rules(subject, quality)
    return None
