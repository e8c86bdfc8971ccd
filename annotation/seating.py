"""Who sits where, and who counts."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import IntegrityError, transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.utils.crypto import get_random_string

from annotation.models import Seat, Study, Subject, SubjectStatus

CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # without those that look alike


def find_subject(study: Study, token: str) -> Subject | None:
    return Subject.objects.select_related("seat").filter(study=study, token=token).first()


def _idle_since(study: Study) -> datetime:
    return timezone.now() - timedelta(minutes=study.spec.idle_minutes)


def free_seats(study: Study) -> QuerySet[Seat]:
    """Those in which no included subject has finished or is at work, each with its number of `turns` so far.

    Untouched seats come first, which gives an idle subject the most time to come back.
    """
    busy = Q(subjects__finished_at__isnull=False) | Q(subjects__active_at__gt=_idle_since(study))
    holders = Count("subjects", filter=busy & Q(subjects__excluded_at=None))
    seats = Seat.objects.filter(study=study).annotate(turns=Count("subjects"), holders=holders)
    return seats.filter(holders=0).order_by("turns", "number")


def join(study: Study, token: str) -> Subject | None:
    """Seats the browser that has this token, once. None if the study is full.

    Two newcomers who go for one seat claim the same turn in it, and the database refuses the second.
    """
    for seat in free_seats(study):
        turn, now = seat.turns + 1, timezone.now()  # type: ignore[attr-defined]
        label = f"{'simulated-' if study.simulated else 's'}{seat.number:03}" + (
            f"-{turn}" if turn > 1 else ""
        )
        try:
            with transaction.atomic():
                return Subject.objects.create(
                    study=study,
                    seat=seat,
                    turn=turn,
                    label=label,
                    token=token,
                    code=get_random_string(8, CODE_LETTERS),
                    consented_at=now,
                    active_at=now,
                )
        except IntegrityError:
            if subject := find_subject(study, token):  # a double click
                return subject
    return find_subject(study, token)


def set_excluded(subjects: QuerySet[Subject], excluded: bool) -> int:
    """An excluded subject's answers stay stored and stop counting, and their seat is offered again."""
    return subjects.filter(excluded_at__isnull=excluded).update(
        excluded_at=timezone.now() if excluded else None
    )


def set_paid(subjects: QuerySet[Subject], paid: bool) -> int:
    return subjects.filter(paid_at__isnull=paid).update(paid_at=timezone.now() if paid else None)


@dataclass(frozen=True)
class Occupancy:
    task: str
    seats: int
    free: int
    counted: int
    working: int
    idle: int
    extra: int
    excluded: int


def at_work(study: Study) -> int:
    """How many subjects closing the study would cut off."""
    return study.subjects.filter(finished_at=None, excluded_at=None, active_at__gt=_idle_since(study)).count()


def occupancy(study: Study) -> list[Occupancy]:
    idle_since, free = _idle_since(study), Counter(seat.task for seat in free_seats(study))
    tally: Counter[tuple[str, str]] = Counter()
    subjects = Subject.objects.filter(study=study).with_status()
    for task, status, active_at in subjects.values_list("seat__task", "status", "active_at"):  # type: ignore[misc]
        if status == SubjectStatus.UNFINISHED:
            status = "working" if active_at > idle_since else "idle"
        tally[task, status] += 1
    states = ("counted", "working", "idle", "extra", "excluded")
    return [
        Occupancy(task.kind, task.subjects, free[task.kind], *(tally[task.kind, state] for state in states))
        for task in study.spec.tasks
    ]
