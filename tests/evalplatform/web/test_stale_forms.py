"""No form overwrites a change that it didn't show. It says so, and keeps what was typed."""

import pytest
from django.contrib.auth.models import Group, Permission, User

from annotation.models import Study
from annotation.studies.amendments.items import set_items_excluded
from annotation.studies.amendments.settings import set_key
from annotation.studies.amendments.wording import reword, wording_of
from annotation.studies.build_jobs import start_replacement
from annotation.studies.drafts import replace_texts, update_study
from annotation.studies.lifecycle import close_study, open_study, pause_study
from modeling.models import Corpus, TrainedModel
from tests.admin_forms import load
from tests.crowds import at_once
from tests.factories import (
    GOLD,
    MARKOV,
    built,
    corpus,
    draft,
    generated_spec,
    opened,
    rows,
    run_here,
    unbuilt,
)
from tests.teams import client_of, member, team
from workspace.admin.pages_admin import admin_url
from workspace.teams.memberships import join, leave

pytestmark = pytest.mark.django_db
REFUSED, BOTH = "Nothing was saved", "You changed this too"


def stored():
    return Study.objects.get()


def test_exclusions_from_both_sides_stand(admin_client):
    study = opened(items=6)
    set_items_excluded(study, ["1", "2"], True)
    form = load(admin_client, admin_url(study, "exclude_items")).form
    set_items_excluded(study, ["3"], True)
    set_items_excluded(study, ["2"], False)
    for _ in range(2):  # a reload sends the stale form again
        page = form.send(excluded_items="2\r\n4", reason="Garbled")
        assert page.says(REFUSED) and stored().excluded_items == ["1", "3"]
    assert (page.form["excluded_items"], page.form["reason"]) == ("4\r\n3", "Garbled")
    page.form.send()
    assert stored().excluded_items == ["3", "4"]


def test_rewording_shows_the_other_wording_beside_ones_own(admin_client):
    study = opened()
    form = load(admin_client, admin_url(study, "reword")).form
    reword(study, "instructions", "<u>Theirs.")
    reword(study, "consent_text", "Two\n\nparagraphs.")
    page = form.send(ranking_instructions="Mine.")
    assert page.says("<u>Theirs.") and page.says(BOTH) and "<u>" not in page.text
    assert wording_of(stored().spec, "instructions") == "<u>Theirs."
    page.form.send()
    assert [wording_of(stored().spec, key) for key in ("instructions", "consent_text")] == [
        "Mine.",
        "Two\n\nparagraphs.",
    ]


@pytest.mark.parametrize("make", [draft, opened])
def test_recruiting_keeps_a_key_that_was_set_on_the_command_line(admin_client, make):
    study = make(recruiting={"reward": 1, "debrief": "Thanks.", "codes": {"withdrawn": "W"}})
    form = load(admin_client, admin_url(study, "running")).form
    set_key(study, "reward", 2.5)
    set_key(study, "codes.withdrawn", None)
    page = form.send(debrief="Bye.")
    assert (page.says(REFUSED), page.says(BOTH), stored().spec.recruiting.debrief) == (True, False, "Thanks.")
    page.form.send()
    recruiting = stored().spec.recruiting
    assert (recruiting.reward, recruiting.debrief, recruiting.codes) == (2.5, "Bye.", {})


def test_a_rule_typed_before_the_study_opened_is_not_reported_as_saved(admin_client):
    study = draft()
    form = load(admin_client, admin_url(study, "running")).form
    open_study(study)
    page = form.send(break_every=2)
    assert page.says("opened, so its steps and rules are frozen") and not page.says("removed")


@pytest.mark.parametrize(
    "names", [["Markov", "Other", "Third", "Fourth"], ["Markov", "Other", "Third"], ["Markov"], ["Other"]]
)
def test_editing_a_draft_keeps_the_systems_that_were_set_elsewhere(admin_client, names):
    study = unbuilt(systems=[GOLD, MARKOV, MARKOV | {"name": "Other"}])
    form = load(admin_client, admin_url(study, "define")).form
    update_study(study, generated_spec(seed=9, systems=[GOLD, *(MARKOV | {"name": name} for name in names)]))
    theirs = stored().spec
    page = form.send(title="Mine")
    assert page.says(REFUSED) and stored().spec == theirs
    page.form.send()
    assert stored().spec == theirs.model_copy(update={"title": "Mine"})


def test_a_draft_that_was_opened_meanwhile_keeps_what_was_typed(admin_client):
    study = draft()
    form = load(admin_client, admin_url(study, "define")).form
    open_study(study)
    page = form.send(title="Mine")
    assert (page.says("so it is frozen"), page.form["title"], str(stored())) == (True, "Mine", "Texts")


def test_an_items_edited_text_is_not_overwritten_by_its_page_or_by_the_drafts(admin_client):
    study = draft()
    item = study.items.first()
    form = load(admin_client, admin_url(study, "item", item.pk)).form
    define = load(admin_client, admin_url(study, "define")).form
    replace_texts(item, {("Neural", "short"): "Theirs."})
    assert define.send().says("The stimuli</strong> changed")
    page = form.send(text=["Mine.", *form.data["text"][1:]])
    assert page.says(REFUSED) and rows(study, "stimuli")[0]["text"] != "Mine."
    page.form.send()
    assert [row["text"] for row in rows(study, "stimuli")[:2]] == ["Mine.", "Theirs."]


def test_a_sentence_that_nobody_has_read_is_not_replaced(admin_client):
    study = built()
    item = study.items.first()
    button = load(admin_client, admin_url(study, "item", item.pk)).button("/replace/")
    run_here(start_replacement(item))
    assert button.send().says("Nothing was done") and not stored().active_job


def test_opening_freezes_no_unseen_design_and_undoes_no_closing(admin_client):
    study = draft()
    button = load(admin_client, admin_url(study, "check")).button("/open/")
    set_key(study, "break_every", 2)
    assert button.send().says("The design has changed") and stored().is_draft
    load(admin_client, admin_url(study, "check")).button("/open/").send()
    pause_study(study)
    button = load(admin_client, admin_url(study)).button("/open/")
    close_study(study)
    assert button.send().says("is now: closed") and stored().status == "closed"


def test_a_teams_page_keeps_the_roles_that_were_given_elsewhere(admin_client):
    own = team("own")
    ada, bo, _, di = (member(name, own="researcher") for name in ("ada", "bo", "cy", "di"))
    ed, flo = member("ed"), member("flo")
    form = load(admin_client, admin_url(own)).form
    leave(own, ada)
    join(own, bo, "viewer")
    join(own, ed, "viewer")
    typed = {
        "name": "Ours",
        "memberships-2-role": "custom",
        "memberships-3-DELETE": "on",
        "memberships-4-user": flo.pk,
    }
    page = form.send(**typed)
    assert page.says(REFUSED) and page.says("Bo in Own: Role") and own.memberships.filter(user=di).exists()
    assert page.form.send().says("was changed successfully")
    assert dict(own.memberships.values_list("user__username", "role")) == {
        "bo": "viewer",
        "cy": "custom",
        "ed": "viewer",
        "flo": "researcher",
    }
    assert team("own").name == "Ours"


def test_an_accounts_page_gives_back_no_right_that_was_taken_away(admin_client):
    ada = member(permissions=["add_study", "view_study"], own="researcher")
    form = load(admin_client, admin_url(ada)).form
    User.objects.filter(pk=ada.pk).update(is_active=False, password="md5$other$0000")
    ada.user_permissions.remove(Permission.objects.get(codename="add_study"))
    page = form.send(first_name="Ada")
    assert page.says(REFUSED) and not page.says("md5$other")
    page.form.send()
    ada.refresh_from_db()
    assert (ada.first_name, ada.is_active, ada.password) == ("Ada", False, "md5$other$0000")
    assert [one.codename for one in ada.user_permissions.all()] == ["view_study"]


def test_groups_and_credits_are_guarded_too(admin_client):
    for row, field in ((Group.objects.create(name="Old"), "name"), (corpus(), "credit")):
        form = load(admin_client, admin_url(row)).form
        type(row).objects.update(**{field: "Theirs"})
        page = form.send(**{field: "Mine"})
        assert page.says(BOTH) and getattr(type(row).objects.get(), field) == "Theirs"
        page.form.send()
    assert (Group.objects.get().name, Corpus.objects.get().credit) == ("Mine", "Mine")


def test_resuming_keeps_a_setting_that_was_changed_elsewhere(admin_client):
    admin_client.post("/admin/modeling/trainedmodel/add/", {"name": "m", f"source-{corpus().pk}": "on"})
    model = TrainedModel.objects.get()
    form = load(admin_client, admin_url(model, "resume")).form
    TrainedModel.objects.update(settings_data=model.settings_data | {"learning_rate": 0.005})
    page = form.send()
    assert (page.says(REFUSED), page.form["learning_rate"]) == (True, "0.005")


def test_a_damaged_form_is_refused(admin_client):
    assert admin_client.post(admin_url(opened(), "reword"), {"shown": "[1"}).status_code == 400


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("field", ["excluded_items", "name"])
def test_of_simultaneous_saves_one_is_stored_and_the_others_are_told(field):
    url = admin_url(team("own")) if field == "name" else admin_url(opened(items=6), "exclude_items")
    user = User.objects.create_superuser("ada")
    forms = [load(client_of(user), url).form for _ in range(5)]
    assert (
        at_once(5, lambda number: forms[number].send(**{field: number + 1}).says(REFUSED)).count(False) == 1
    )
