"""The payment list says what each person was given, whatever the study's settings have become."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotation.models import ScreenedOut
from annotation.reports.subjects import payments_table
from annotation.studies.amendments.settings import set_key
from annotation.subjects.outcomes import set_withdrawn
from annotation.subjects.seating import set_excluded
from tests.crowds import CHECK, RETURN, from_prolific
from tests.factories import opened, rows, tasks
from tests.visitors import Visitor

pytestmark = pytest.mark.django_db
AGE = {"question": "Age?", "options": ["adult", "child"], "accept": ["adult"]}
OUTCOMES = ("completed", "failed_checks", "withdrawn", "screened_out")


def listed(study, *names):
    study.refresh_from_db()
    return {row["outside_id"]: tuple(row[name] for name in names) for row in payments_table(study).records()}


def with_every_outcome():
    study = opened(
        items=1,
        tasks=tasks(classification=9),
        recruiting={"reward": 3.0, "screening": [AGE], "codes": {"completed": "OLD"}},
        quality={"checks": [CHECK], "exclude": ["failed_checks"]},
    )
    people = {name: from_prolific(study, name).submit() for name in OUTCOMES}
    people["completed"].choose(1).begin().choose(2).finish()
    people["failed_checks"].choose(1).begin().choose(1)
    people["withdrawn"].choose(1).follow("Withdraw from the study").submit()
    people["screened_out"].choose(2)
    return study, people


def test_a_new_reward_or_code_holds_only_for_those_who_end_afterwards():
    study, people = with_every_outcome()
    seen = {name: visitor.code for name, visitor in people.items()}
    late = from_prolific(study, "late").submit().choose(1).begin().choose(2)
    set_key(study, "reward", 5.0)
    for outcome in OUTCOMES:
        set_key(study, f"codes.{outcome}", "NEW")
    assert late.finish().code == "NEW"
    assert {name: visitor.reload().exit for name, visitor in people.items()} == {
        name: (code, RETURN + code) for name, code in seen.items()
    }
    set_withdrawn(study.subjects.all(), True)
    assert listed(study, "code", "reward") == {name: (seen[name], None) for name in OUTCOMES} | {
        "completed": ("OLD", 3.0),
        "late": ("NEW", 5.0),
    }


def test_a_first_reward_reaches_earlier_finishers_unless_they_have_been_paid():
    study = opened(items=1)
    from_prolific(study, "paid").finish(), from_prolific(study, "unpaid").finish()
    call_command("study", "paid", "study", "paid")
    set_key(study, "reward", 3.0), set_key(study, "reward", 5.0)
    assert listed(study, "reward") == {"paid": (None,), "unpaid": (3.0,)}


def test_whoever_is_let_back_in_ends_anew():
    study, people = with_every_outcome()
    set_withdrawn(study.subjects.all(), False), set_excluded(study.subjects.all(), False)
    assert [listed(study, "outcome", "code")[name] for name in OUTCOMES[1:3]] == [("unfinished", "")] * 2
    assert people["failed_checks"].reload().finish().code == "OLD"
    assert listed(study, "code", "reward")["failed_checks"] == ("OLD", 3.0)


def test_a_personal_code_is_listed_only_if_it_was_shown():
    study = opened(items=1)
    personal = Visitor(study).finish().code
    set_key(study, "codes.completed", "ALL")
    assert (Visitor(study).finish().code, [row["code"] for row in rows(study, "subjects")]) == (
        "ALL",
        [personal, None],
    )


def test_someone_who_was_screened_out_can_be_marked_as_paid(admin_client):
    study, _ = with_every_outcome()

    def paid():
        return [name for name, (moment,) in listed(study, "paid_at").items() if moment]

    call_command("study", "paid", "study", "screened_out", "completed")
    assert paid() == ["completed", "screened_out"]
    page = "/admin/annotation/screenedout/"
    assert "x001" in admin_client.get(page, {"q": "screened_out"}).text
    admin_client.post(page, {"action": "mark_unpaid", "_selected_action": ScreenedOut.objects.get().pk})
    assert paid() == ["completed"]


@pytest.mark.django_db(transaction=True)
def test_the_upgrade_recovers_each_code_and_the_reward_of_the_time():
    study, _ = with_every_outcome()
    set_key(study, "reward", 5.0)
    Visitor(study, "?survey_code=late").submit().choose(1).begin().choose(2).finish()
    set_key(study, "reward", None)
    from_prolific(study, "between").submit().choose(1).begin().choose(2).finish()
    set_key(study, "reward", 7.0)
    before = listed(study, "code", "reward")
    MigrationExecutor(connection).migrate([("annotation", "0001_first_release")])
    call_command("migrate", verbosity=0)
    assert (listed(study, "code", "reward"), before["completed"], before["late"]) == (
        before,
        ("OLD", 3.0),
        ("OLD", 5.0),
    )
