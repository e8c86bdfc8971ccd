"""This module stores what a seated subject sends.

Each function acts once, however many copies of a form arrive.

An answer's two writes are SQL for speed, like the reads in `lookups`.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import product

from django.db import connection, transaction
from django.utils import timezone

from annotation.models import CheckAnswer, Subject, Trial
from annotation.spec.recruiting import Outcome
from annotation.subjects.lookups import ShownTrial
from annotation.subjects.outcomes import store_terms
from annotation.subjects.quality_flags import exclude_if_careless, stop_if_inattentive


@transaction.atomic
def record_answer(
    subject: Subject,
    trial: ShownTrial,
    answers: Sequence[str],
    response_ms: int | None = None,
    browser_ms: int | None = None,
) -> bool:
    """Store a trial's answers and move the subject on, in one commit. Return False if it wasn't due.

    `answers` has one for each text, criterion after criterion.
    """
    now = timezone.now()
    if not _move_on(subject, trial.number, now):
        return False
    _insert_judgements(subject, trial, answers, now, response_ms, browser_ms)
    if trial.number == subject.seat.length:
        store_terms(subject, Outcome.COMPLETED)
        exclude_if_careless(subject)  # in this commit, so that they never count, even for a moment
    return True


def _move_on(subject: Subject, number: int, now: datetime) -> bool:
    """Count the trial as answered if it is the one due."""
    query = """
        UPDATE annotation_subject SET answered = %s, active_at = %s, finished_at = %s
        WHERE id = %s AND answered = %s AND withdrawn_at IS NULL
    """
    active_at = connection.ops.adapt_datetimefield_value(now)
    finished_at = active_at if number == subject.seat.length else None
    with connection.cursor() as cursor:
        cursor.execute(query, [number, active_at, finished_at, subject.pk, number - 1])
        return bool(cursor.rowcount)


def _insert_judgements(
    subject: Subject,
    trial: Trial | ShownTrial,
    answers: Sequence[str],
    now: datetime,
    *times_ms: int | None,
) -> None:
    query = """
        INSERT INTO annotation_judgement
        (subject_id, trial, criterion, position, stimulus_id, answer, answered_at, response_ms, browser_ms)
        VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)
    """
    times = (connection.ops.adapt_datetimefield_value(now), *times_ms)
    asked = product(_criteria_of(subject), enumerate(trial.stimuli, 1))
    rows = [
        (subject.pk, trial.number, criterion, *text, answer, *times)
        for (criterion, text), answer in zip(asked, answers, strict=True)
    ]
    with connection.cursor() as cursor:
        cursor.executemany(query, rows)


def _criteria_of(subject: Subject) -> list[str]:
    task = subject.study.spec.task(subject.seat.task)
    assert task  # an opened study's tasks never change
    return task.criterion_names


def stored_answers(subject: Subject, number: int) -> list[str]:
    """Return what the subject answered in that trial, in the order in which `record_answer` took it."""
    rows = subject.judgements.filter(trial=number).order_by("position")
    return [row.answer for criterion in _criteria_of(subject) for row in rows if row.criterion == criterion]


@transaction.atomic
def record_check(subject: Subject, number: int, answer: str) -> None:
    """Store the answer to an attention check if it is the one due, and apply the rule on failures."""
    due = Subject.objects.filter(pk=subject.pk, checked=number - 1, withdrawn_at=None)
    if due.update(checked=number, active_at=timezone.now()):
        CheckAnswer.objects.create(subject=subject, number=number, answer=answer)
        # Only a new failure applies the rule, so a subject whom the researcher let back in can go on.
        if not subject.study.spec.quality.passes(number, answer):
            stop_if_inattentive(subject)


def record_start(subject: Subject) -> None:
    """Note that the subject has read the instructions."""
    now = timezone.now()
    Subject.objects.filter(pk=subject.pk, started_at=None).update(started_at=now, active_at=now)


def record_practice_page(subject: Subject) -> None:
    """Note that the subject has passed a page of the practice, whose answer is not stored."""
    due = Subject.objects.filter(pk=subject.pk, practised=subject.practised)
    due.update(practised=subject.practised + 1, active_at=timezone.now())


def record_break(subject: Subject) -> None:
    """Note that the subject has come back from a break."""
    due = Subject.objects.filter(pk=subject.pk, answered=subject.answered)
    due.update(rested=subject.answered, active_at=timezone.now())


def record_whole_seat(subject: Subject, answers: Mapping[Trial, Sequence[str]]) -> None:
    """Store all the answers of a simulated subject at once."""
    now = timezone.now()
    with transaction.atomic():
        for trial, given in answers.items():
            _insert_judgements(subject, trial, given, now, None, None)
        Subject.objects.filter(pk=subject.pk).update(answered=len(answers), started_at=now, finished_at=now)
        store_terms(subject, Outcome.COMPLETED)
