"""How a subject's part ends, and what can be erased afterwards."""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.changes import log
from annotation.design.platforms import INVITED, Exit, exit_for
from annotation.design.recruiting import Outcome, Recruiting
from annotation.models import Person, ScreenedOut, Study, Subject, new_token
from workspace.errors import InputError

NAMELESS = {"outside_id": "", "submission": ""}


def outcome_of(person: Person) -> Outcome | None:
    """None while they can go on. Whoever finished has earned the code, whether or not they count."""
    if not isinstance(person, Subject):
        return Outcome.SCREENED_OUT
    if person.finished_at:
        return Outcome.COMPLETED
    if person.stopped:
        return Outcome.FAILED_CHECKS
    return Outcome.WITHDRAWN if person.withdrawn_at else None


def exit_of(study: Study, recruiting: Recruiting, person: Person) -> Exit:
    if not (outcome := outcome_of(person)):
        return Exit()
    return exit_for(recruiting, study.code_secret, outcome, person.origin, getattr(person, "code", ""))


def find_people(study: Study, names: list[str]) -> tuple[QuerySet[Subject], QuerySet[ScreenedOut]]:
    """By label, personal code, outside id or invited name."""
    known: dict[str, list[Person]] = {}
    for person in [*study.subjects.all(), *study.screened_out.all()]:
        for name in {str(person), getattr(person, "code", ""), person.outside_id.removeprefix(INVITED)} - {
            ""
        }:
            known.setdefault(name, []).append(person)
    for name in names:
        if name not in known:
            raise InputError(
                f'"{study.slug}" has no subject with the label or code "{name}", or with that id.'
            )
        if len(known[name]) > 1:
            both = " and ".join(map(str, known[name]))
            raise InputError(
                f'"{name}" fits both {both}. Name the one you mean by another label, code or id.'
            )
    labels = Q(label__in=[str(known[name][0]) for name in names])
    return study.subjects.filter(labels), study.screened_out.filter(labels)


def find_subjects(study: Study, names: list[str]) -> QuerySet[Subject]:
    subjects, screened_out = find_people(study, names)
    if person := screened_out.first():
        raise InputError(f"{person} was screened out, and has no seat.")
    return subjects


@transaction.atomic
def set_withdrawn(subjects: QuerySet[Subject], withdrawn: bool, by: str = "") -> int:
    """Their answers leave every export, and their seat is offered again. Nothing is deleted."""
    changed = 0
    for subject in subjects.select_related("study").order_by("pk"):
        due = Subject.objects.filter(pk=subject.pk, withdrawn_at__isnull=withdrawn, erased_at=None)
        if due.update(withdrawn_at=timezone.now() if withdrawn else None):
            log(subject.study, "withdraw" if withdrawn else "undo_withdrawal", subject.label, by=by)
            changed += 1
        elif subject.erased_at and not withdrawn:
            raise InputError(f"The data of {subject} were erased, which can't be undone.")
    return changed


@transaction.atomic
def erase(people: QuerySet[Subject] | QuerySet[ScreenedOut], by: str = "") -> int:
    """Leaves a row with a label and its times, so that the tables can say how many were left out."""
    changed = 0
    for person in people.select_related("study").order_by("pk"):
        blank: dict[str, Any] = NAMELESS | {"platform": "", "token": new_token(), "screening": []}
        if isinstance(person, Subject):
            now = timezone.now()
            blank |= {"withdrawn_at": person.withdrawn_at or now, "erased_at": now}
            # The row first: an answer that is on its way then finds its subject withdrawn.
            due = Subject.objects.filter(pk=person.pk, erased_at=None)
            if not due.update(**blank, code="", exclusion="", answered=0, checked=0):
                continue
            person.judgements.all().delete()
            person.checks.all().delete()
            about_them = person.study.changes.filter(target=person.label, action__endswith="_subject")
            about_them.update(reason="")
        else:
            ScreenedOut.objects.filter(pk=person.pk).update(**blank)
        if person.outside_id.startswith(INVITED):
            person.study.invitations.filter(name=person.outside_id.removeprefix(INVITED)).delete()
        log(person.study, "erase", person.label, by=by)
        changed += 1
    return changed


@transaction.atomic
def erase_named(study: Study, names: list[str], by: str = "") -> int:
    subjects, screened_out = find_people(study, names)
    return erase(subjects, by) + erase(screened_out, by)


@transaction.atomic
def anonymise(study: Study, by: str = "") -> None:
    """Deletes every outside id and invitation, and keeps the answers."""
    if study.status != Study.Status.CLOSED:
        raise InputError(
            f'Close "{study.slug}" first: without their ids, its subjects could take part twice.'
        )
    study.subjects.update(**NAMELESS)
    study.screened_out.update(**NAMELESS)
    study.invitations.all().delete()
    log(study, "anonymise", "", by=by)
