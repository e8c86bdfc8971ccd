from contextlib import suppress
from io import BytesIO, StringIO

import pytest
from django.core.management import call_command

from annotation.bundle.contents import Bundle
from annotation.bundle.verify import verify
from annotation.models import Study, Subject
from annotation.sharing.bundles import bundle_study
from annotation.studies.amendments.seats import add_seats, remove_seats
from annotation.subjects.seating import ANONYMOUS, join, offers_for, set_excluded
from tests.admin_forms import load
from tests.crowds import at_once
from tests.factories import draft, opened, rows, tasks
from tests.routes import everything_stored
from tests.visitors import Visitor
from workspace.admin.pages_admin import admin_url
from workspace.core.errors import InputError

pytestmark = pytest.mark.django_db


def plan(study):
    """Each task's seats in their order, without their numbers."""
    return sorted(
        ([v for k, v in row.items() if k != "seat"] for row in rows(study, "seats")), key=lambda row: row[0]
    )


def test_the_plan_is_that_of_so_many_seats_and_additions_continue_it():
    study = opened(tasks=tasks(ranking=5, classification=4))
    for _ in range(3):
        Visitor(study).finish()
    remove_seats(study, 3, "ranking", "Too dear")
    assert plan(study) == plan(opened(slug="fewer", tasks=tasks(ranking=2, classification=4)))
    add_seats(study, 4, "ranking")
    assert plan(study) == plan(opened(slug="more", tasks=tasks(ranking=6, classification=4)))
    for _ in range(7):
        Visitor(study).finish()
    assert len({row["subject"] for row in rows(study, "subjects") if row["status"] == "counted"}) == 10
    change = rows(study, "changes")[0]
    assert [change[key] for key in ("action", "target", "before", "after")] == [
        "remove_seats",
        "ranking",
        "5",
        "2",
    ]
    assert verify(Bundle.read(BytesIO(bundle_study(study)), "bundle.zip")).faults == []


def test_no_seat_goes_that_anyone_has_sat_in_or_that_comes_before_one():
    study = opened(tasks=tasks(ranking=5))
    join(study, "token", offers=offers_for(study, ANONYMOUS)[2:3])
    set_excluded(Subject.objects.all(), True)
    before = everything_stored()
    for count in (3, 10**30):
        with pytest.raises(InputError, match="ranking has 5 seats, of which 2 can be removed"):
            remove_seats(study, count)
    assert everything_stored() == before


@pytest.mark.parametrize(
    ("make", "count", "message"),
    [(opened, 2, "keeps its first seat"), (opened, 0, "at least one"), (draft, 1, "Edit the draft")],
)
def test_a_removal_that_makes_no_sense_is_refused(make, count, message):
    with pytest.raises(InputError, match=message):
        remove_seats(make(), count)


def test_the_admin_and_the_command_remove_seats(admin_client):
    study = opened(tasks=tasks(ranking=6))
    page = load(admin_client, admin_url(study, "remove_seats"))
    assert page.says("has 6, and 5 can go") and page.form.send(seats=2).says("Removed 2 seats")
    call_command("study", "shrink", "study", "1", stderr=StringIO())
    assert [(row["by"], row["after"]) for row in rows(study, "changes")] == [("admin", "4"), ("", "3")]
    assert (study.seats.count(), study.spec.tasks[0].subjects) == (3, 3)


@pytest.mark.django_db(transaction=True)
def test_a_newcomer_whose_seat_was_just_removed_is_not_seated_in_it():
    study = opened()
    offered = offers_for(study, ANONYMOUS)
    remove_seats(study, 1)
    assert join(study, "token", offers=offered[::-1]).seat.number == 1


@pytest.mark.django_db(transaction=True)
def test_newcomers_who_race_with_a_removal_keep_their_seats():
    for attempt in range(12):
        study = opened(slug=f"race-{attempt}", tasks=tasks(ranking=4))

        def act(number, pk=study.pk, delay=attempt):
            own = Study.objects.get(pk=pk)
            if number:
                for _ in range(delay):  # each attempt meets the removal at another of its steps
                    offered = offers_for(own, ANONYMOUS)
                return join(own, f"token-{number}", offers=offered[::-1] if delay else None)
            with suppress(InputError):
                remove_seats(own, 3)
            return None

        seated = {subject.pk for subject in at_once(4, act) if subject}
        study.refresh_from_db()
        assert seated == set(study.subjects.values_list("pk", flat=True))
        assert (study.seats.count(), study.spec.tasks[0].subjects, len(seated)) in [(4, 4, 3), (1, 1, 1)]
