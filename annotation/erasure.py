"""Erasing a person's data, and removing the ids from a study, for good."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.changes import log
from annotation.design.platforms import INVITED
from annotation.leaving import find_people
from annotation.models import ScreenedOut, Study, Subject, new_token
from workspace.errors import InputError

NAMELESS = {"outside_id": "", "submission": ""}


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
