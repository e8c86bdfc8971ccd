"""Who sits where, and who counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Count, Exists, F, Max, OuterRef, Q, QuerySet, Value
from django.utils import timezone
from django.utils.crypto import get_random_string

from annotation.models import INCLUDED, ScreenedOut, Seat, Study, Subject, SubjectStatus
from annotation.spec.platforms import CODE_LETTERS, Origin, may_be_replacement
from annotation.studies.change_log import log, publishable
from annotation.subjects.lookups import subject_in

ANONYMOUS = Origin()
OFFERS = 8  # seats that a newcomer tries before looking again
_SITTING = Q(subjects__excluded_at=None, subjects__withdrawn_at=None)
_FINISHED = Q(subjects__finished_at__isnull=False)


def known_by(token: str, origin: Origin) -> Q:
    """Whoever came with an id is known by that alone, as people change devices and share them."""
    if origin.outside_id:  # the second test lets SQLite use the partial index
        return Q(outside_id=origin.outside_id, platform=origin.platform) & ~Q(outside_id="")
    return Q(token=token, platform="")


def find_subject(study: Study, token: str, origin: Origin = ANONYMOUS) -> Subject | None:
    return subject_in(study, token, origin)


def idle_since(study: Study) -> datetime:
    return timezone.now() - timedelta(minutes=study.spec.idle_minutes)


def _seats_without(study: Study, holding: Q) -> Any:
    """A QuerySet, in which each seat has its number of `turns`."""
    holders = Count("subjects", filter=holding & _SITTING)
    seats = Seat.objects.filter(study=study).annotate(turns=Count("subjects"), holders=holders)
    return seats.filter(holders=0)


def free_seats(study: Study) -> QuerySet[Seat]:
    """Those in which no included subject has finished or is at work, each with its number of `turns` so far.

    Untouched seats come first, which gives an idle subject the most time to come back.
    """
    busy = _FINISHED | Q(subjects__active_at__gt=idle_since(study))
    return _seats_without(study, busy).order_by("turns", "number")


def _untouched_seats(study: Study) -> QuerySet[Seat]:
    """They come first for everyone, and finding them needs no count of every seat's subjects."""
    taken = Exists(Subject.objects.filter(seat=OuterRef("pk")))
    return Seat.objects.filter(~taken, study=study).annotate(turns=Value(0)).order_by("number")


def seats_for(study: Study, origin: Origin, most: int | None = None) -> list[Seat]:
    """What a newcomer may take, the best first. With `most`, only some of the best.

    A platform that replaces people sends no more than it has places. So one who finds every seat taken
    replaces someone who gave up, and the likeliest is whoever has been silent for longest.
    """
    if most and (untouched := list(_untouched_seats(study)[:most])):
        return untouched
    if not may_be_replacement(origin, study.spec.recruiting):
        return list(free_seats(study)[:most])
    last = Max("subjects__active_at", filter=_SITTING)
    unfinished = _seats_without(study, _FINISHED).annotate(last=last)
    seats = list(unfinished.order_by(F("last").asc(nulls_first=True), "turns", "number")[:most])
    since = idle_since(study)
    return [seat for seat in seats if not seat.last or seat.last <= since] or seats


def join(
    study: Study,
    token: str,
    origin: Origin = ANONYMOUS,
    consent_version: str = "",
    screening: Sequence[str] = (),
    seats: Sequence[Seat] | None = None,
) -> Subject | None:
    """Seats this browser or outside id, once, in one of `seats` if they are given. None if the study is full.

    Two newcomers who go for one seat claim the same turn in it, and the database refuses the second.
    """
    lost: set[tuple[int, int]] = set()
    while offers := _not_among(seats_for(study, origin, OFFERS) if seats is None else seats, lost):
        for seat, turn in offers:
            now, prefix = timezone.now(), "simulated-" if study.simulated else "s"
            try:
                with transaction.atomic():
                    return Subject.objects.create(
                        study=study,
                        seat=seat,
                        turn=turn,
                        label=f"{prefix}{seat.number:03}" + (f"-{turn}" if turn > 1 else ""),
                        token=token,
                        code=get_random_string(8, CODE_LETTERS),
                        consented_at=now,
                        consent_version=consent_version,
                        screening=list(screening),
                        active_at=now,
                        **vars(origin),
                    )
            except IntegrityError:
                if subject := find_subject(study, token, origin):  # a double click
                    return subject
                lost.add((seat.pk, turn))
    return find_subject(study, token, origin)


def _not_among(seats: Sequence[Seat], lost: set[tuple[int, int]]) -> list[tuple[Seat, int]]:
    turns = ((seat, seat.turns + 1) for seat in seats)  # type: ignore[attr-defined]
    return [(seat, turn) for seat, turn in turns if (seat.pk, turn) not in lost]


@transaction.atomic
def set_excluded(subjects: QuerySet[Subject], excluded: bool, reason: str = "", by: str = "") -> int:
    """An excluded subject's answers stay stored and stop counting, and their seat is offered again."""
    changed, reasons = 0, {}
    for subject in subjects.select_related("study").order_by("pk"):
        if subject.study_id not in reasons:
            reasons[subject.study_id] = publishable(subject.study, reason)
        why = reasons[subject.study_id]
        due = Subject.objects.filter(pk=subject.pk, excluded_at__isnull=excluded)
        if due.update(
            excluded_at=timezone.now() if excluded else None, exclusion=why if excluded else "", stopped=False
        ):
            action = "exclude_subject" if excluded else "include_subject"
            log(subject.study, action, subject.label, by=by, reason=why)
            changed += 1
    return changed


def set_paid(people: QuerySet[Subject] | QuerySet[ScreenedOut], paid: bool) -> int:
    return people.filter(paid_at__isnull=paid).update(paid_at=timezone.now() if paid else None)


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
    withdrawn: int = 0


def at_work(study: Study) -> int:
    """How many subjects closing the study would cut off."""
    return study.subjects.filter(INCLUDED, finished_at=None, active_at__gt=idle_since(study)).count()


def occupancy(study: Study) -> list[Occupancy]:
    since, free = idle_since(study), Counter(seat.task for seat in free_seats(study))
    tally: Counter[tuple[str, str]] = Counter()
    subjects = Subject.objects.filter(study=study).with_status()
    for task, status, active_at in subjects.values_list("seat__task", "status", "active_at"):  # type: ignore[misc]
        if status == SubjectStatus.UNFINISHED:
            status = "working" if active_at > since else "idle"
        tally[task, status] += 1
    states = ("counted", "working", "idle", "extra", "excluded", "withdrawn")
    return [
        Occupancy(task.kind, task.subjects, free[task.kind], *(tally[task.kind, state] for state in states))
        for task in study.spec.tasks
    ]
