"""A seated subject's way through the trials."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import product
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from annotation.models import CheckAnswer, Judgement, Subject, Trial
from annotation.spec.recruiting import Outcome
from annotation.spec.task import OVERALL
from annotation.subjects.lookups import texts_and_sources, trial_in
from annotation.subjects.outcomes import store_terms


def start(subject: Subject) -> None:
    now = timezone.now()
    Subject.objects.filter(pk=subject.pk, started_at=None).update(started_at=now, active_at=now)


def pass_practice_page(subject: Subject) -> None:
    due = Subject.objects.filter(pk=subject.pk, practised=subject.practised)
    due.update(practised=subject.practised + 1, active_at=timezone.now())


def end_break(subject: Subject) -> None:
    due = Subject.objects.filter(pk=subject.pk, answered=subject.answered)
    due.update(rested=subject.answered, active_at=timezone.now())


@transaction.atomic
def record_check(subject: Subject, number: int, answer: str) -> bool:
    """False if it wasn't this attention check's turn."""
    due = Subject.objects.filter(pk=subject.pk, checked=number - 1, withdrawn_at=None)
    if not due.update(checked=number, active_at=timezone.now()):
        return False
    CheckAnswer.objects.create(subject=subject, number=number, answer=answer)
    return True


def next_trial(subject: Subject) -> Trial:
    return trial_in(subject.seat_id, subject.answered + 1)


def texts_of(trial: Trial) -> list[str]:
    return shown_in(trial)[0]


def shown_in(trial: Trial) -> tuple[list[str], str]:
    """The texts, and their item's source."""
    found = texts_and_sources(trial.stimuli)
    return [found[pk][0] for pk in trial.stimuli], found[trial.stimuli[0]][1]


@transaction.atomic(savepoint=False)
def record_answer(
    subject: Subject,
    trial: Trial,
    answers: Sequence[str],
    response_ms: int | None = None,
    browser_ms: int | None = None,
    criteria: Sequence[str] = (OVERALL,),
) -> bool:
    """Stores the answer and moves the subject on, in one commit. False if it wasn't this trial's turn."""
    now = timezone.now()
    if not _move_on(subject, trial.number, now):
        return False
    times = {"response_ms": response_ms, "browser_ms": browser_ms, "answered_at": now}
    Judgement.objects.bulk_create(_judgements(subject, trial, answers, criteria, **times))
    return True


def stored_answers(subject: Subject, number: int, criteria: Sequence[str]) -> list[str]:
    """Return what the subject answered in that trial, in the order in which `record_answer` took it."""
    rows = subject.judgements.filter(trial=number).order_by("position")
    return [row.answer for criterion in criteria for row in rows if row.criterion == criterion]


def _move_on(subject: Subject, number: int, now: datetime) -> bool:
    """In SQL, like the reads in `lookups`. Of several copies of an answer, only one finds its row."""
    query = """
        UPDATE annotation_subject SET answered = %s, active_at = %s, finished_at = %s
        WHERE id = %s AND answered = %s AND withdrawn_at IS NULL
    """
    active_at = connection.ops.adapt_datetimefield_value(now)
    finished_at = active_at if number == subject.seat.length else None
    with connection.cursor() as cursor:
        cursor.execute(query, [number, active_at, finished_at, subject.pk, number - 1])
        return bool(cursor.rowcount)


def record_whole_seat(
    subject: Subject, answers: Mapping[Trial, Sequence[str]], criteria: Sequence[str] = (OVERALL,)
) -> None:
    """For a simulated subject, who answers everything at once."""
    now = timezone.now()
    rows = [
        j
        for trial, given in answers.items()
        for j in _judgements(subject, trial, given, criteria, answered_at=now)
    ]
    with transaction.atomic():
        Judgement.objects.bulk_create(rows)
        Subject.objects.filter(pk=subject.pk).update(answered=len(answers), started_at=now, finished_at=now)
        store_terms(subject, Outcome.COMPLETED)


def _judgements(
    subject: Subject, trial: Trial, answers: Sequence[str], criteria: Sequence[str], **times: Any
) -> list[Judgement]:
    """`answers` has one for each text, criterion after criterion."""
    asked = product(criteria, enumerate(trial.stimuli, 1))
    return [
        Judgement(
            subject=subject,
            trial=trial.number,
            position=place,
            stimulus_id=pk,
            criterion=criterion,
            answer=answer,
            **times,
        )
        for (criterion, (place, pk)), answer in zip(asked, answers, strict=True)
    ]
