"""Faults that users report of tools like this one. Each must be impossible here.

That the built wheel has its templates is tested in tests/evalplatform/test_install.py.
"""

import re
from io import BytesIO
from itertools import permutations

import pytest
from django.db import IntegrityError, transaction
from django.test.utils import override_script_prefix

from annotation.design.stimulus_files import read_stimuli
from annotation.models import CheckAnswer, Judgement, Stimulus, Subject
from annotation.reports.exports import build_table
from annotation.studies.build_jobs import start_build, start_replacement
from annotation.studies.drafts import clone_study, replace_texts, update_study
from annotation.subjects.answers import record_answer, record_check
from annotation.subjects.lookups import trial_of
from annotation.subjects.seating import join, set_excluded, set_paid
from tests.crowds import CHECK, at_once, pass_an_hour, statuses
from tests.factories import draft, opened, ready_made_spec, rows, tasks, unbuilt
from tests.visitors import Visitor
from workspace.admin.pages_admin import admin_url
from workspace.core.errors import InputError
from workspace.files.text import read_text
from workspace.tables.formats import FORMATS

pytestmark = pytest.mark.django_db
ONE_CLASSIFIER = tasks(classification=1)


def test_a_repeated_post_is_harmless():
    study = opened(tasks=ONE_CLASSIFIER)
    visitor = Visitor(study).begin()
    post = visitor.form | {"answer": "no"}
    visitor.send(post).send(post)
    assert ([row["answer"] for row in rows(study, "judgements")], visitor.form["trial"]) == (["no"], "2")


@pytest.mark.django_db(transaction=True)
def test_simultaneous_copies_of_an_answer_are_stored_once():
    subject = join(opened(tasks=ONE_CLASSIFIER), "token")
    trial = trial_of(subject, subject.answered + 1)
    assert sorted(at_once(8, lambda _: record_answer(subject, trial, ["no"]))) == [False] * 7 + [True]
    assert (Judgement.objects.count(), Subject.objects.get().answered) == (1, 1)


@pytest.mark.parametrize("trial", ["1", "3", "", "x", "²", "9" * 5000], ids=range(6))
def test_a_post_for_any_other_trial_changes_nothing(trial):
    study = opened(tasks=ONE_CLASSIFIER)
    visitor = Visitor(study).begin().answer("yes")
    visitor.submit(trial=trial, answer="no")
    assert ([row["answer"] for row in rows(study, "judgements")], visitor.form["trial"]) == (["yes"], "2")


def test_every_permutation_survives_from_page_to_export():
    study = opened(items=6)
    visitor, given = Visitor(study).begin(), []
    for trial, ranks in enumerate(permutations("123"), 1):
        given += [(trial, p + 1, text, ranks[p]) for p, text in enumerate(visitor.texts)]
        visitor.submit(rank_1=ranks[0], rank_2=ranks[1], rank_3=ranks[2])
    texts = {(row["item"], row["system"]): row["text"] for row in rows(study, "stimuli")}
    exported = rows(study, "judgements")
    assert [
        (r["trial"], r["position"], texts[r["item"], r["system"]], r["answer"]) for r in exported
    ] == given


@pytest.mark.parametrize("kind", ["ranking", "classification"])
def test_nothing_is_preselected_and_an_untouched_form_is_no_answer(kind):
    visitor = Visitor(opened(tasks=tasks(**{kind: 1}))).begin().answer()
    assert "selected" not in visitor.page and "checked" not in visitor.page
    assert (visitor.submit().form["trial"], Subject.objects.get().answered) == ("2", 1)


def test_the_code_appears_only_after_the_last_answer_is_committed():
    visitor = Visitor(opened(items=2, tasks=ONE_CLASSIFIER)).begin().answer()
    subject = Subject.objects.get()
    assert subject.code not in visitor.page
    # A row in the way makes the database refuse the last answer.
    obstacle = Judgement.objects.get()
    obstacle.pk, obstacle.trial = None, 2
    obstacle.save()
    with pytest.raises(IntegrityError):
        visitor.answer()
    assert (visitor.reload().code, Subject.objects.get().finished_at) == (None, None)
    obstacle.delete()
    assert visitor.answer().code == visitor.reload().code == subject.code


def test_a_reload_neither_repeats_nor_skips_a_trial():
    visitor, seen = Visitor(opened(items=5, tasks=ONE_CLASSIFIER)).begin(), []
    while texts := visitor.texts:
        assert visitor.reload().reload().texts == texts
        seen += texts
        visitor.answer()
    assert len(seen) == len(set(seen)) == 5


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("idle", [False, True])
def test_two_subjects_never_get_one_seat(idle):
    study = opened(tasks=tasks(ranking=5, classification=5))
    if idle:
        at_once(10, lambda number: join(study, f"early-{number}"))
        pass_an_hour()
    seated = filter(None, at_once(24, lambda number: join(study, f"token-{number}")))
    assert sorted((subject.seat.number, subject.turn) for subject in seated) == [
        (n, 1 + idle) for n in range(1, 11)
    ]


@pytest.mark.django_db(transaction=True)
def test_a_double_click_on_consent_takes_one_seat():
    study = opened(tasks=tasks(ranking=9))
    assert len(set(at_once(6, lambda _: join(study, "token")))) == Subject.objects.count() == 1


def test_the_database_itself_refuses_a_second_holder():
    twin = join(opened(), "token")
    twin.pk, twin.token = None, "other"
    with pytest.raises(IntegrityError), transaction.atomic():
        twin.save()


@pytest.mark.parametrize("first", ["newcomer", "late"])
def test_an_idle_seat_is_offered_again_and_its_first_finisher_counts(first):
    study = opened(tasks=ONE_CLASSIFIER)
    late = Visitor(study).begin()
    opening = late.texts
    late.answer("yes")
    assert Visitor(study).says("This study is full")
    pass_an_hour()
    newcomer = Visitor(study).begin()
    assert newcomer.texts == opening
    assert Visitor(study).says("This study is full")
    turns = [(newcomer, "no"), (late, "yes")]
    assert all(
        visitor.finish(answer).code for visitor, answer in (turns if first == "newcomer" else turns[::-1])
    )
    assert statuses(study)["s001-2" if first == "newcomer" else "s001"] == "counted"
    assert sorted(statuses(study).values()) == ["counted", "extra"]
    assert {row["answer"] for row in rows(study, "counts") if row["count"]} == {
        "no" if first == "newcomer" else "yes"
    }
    pass_an_hour()
    assert Visitor(study).says("This study is full")


def test_opening_the_link_takes_no_seat(client):
    study = opened(tasks=ONE_CLASSIFIER)
    assert [Visitor(study).reload().status, client.head("/s/study/").status_code] == [200, 200]
    assert Subject.objects.count() == 0


@pytest.mark.parametrize("make", [draft, opened])
def test_previews_count_nowhere(admin_client, make):
    study = make(items=1, tasks=ONE_CLASSIFIER)
    url = f"/admin/annotation/study/{study.pk}/preview/classification/0/"
    for data in ({"consent": "yes"}, {"start": "yes"}, {"trial": 1, "answer": "yes"}):
        assert "Preview: nothing is stored" in admin_client.get(url).text
        url = admin_client.post(url, data).url
    assert "PREVIEW" in admin_client.get(url).text
    assert (Subject.objects.count(), Judgement.objects.count()) == (0, 0)


def test_finished_included_and_paid_are_separate_facts():
    study = opened(tasks=ONE_CLASSIFIER)
    careless = Visitor(study).finish("yes")
    set_paid(Subject.objects.all(), True)
    set_excluded(Subject.objects.all(), True)
    assert careless.reload().code
    assert Visitor(study).finish("no").code
    facts = [(r["status"], bool(r["finished_at"]), bool(r["paid_at"])) for r in rows(study, "subjects")]
    assert facts == [("excluded", True, True), ("counted", True, False)]
    assert {row["answer"] for row in rows(study, "counts") if row["count"]} == {"no"}
    set_excluded(Subject.objects.all(), False)
    assert statuses(study) == {"s001": "counted", "s001-2": "extra"}


def test_an_open_study_is_frozen_and_its_clone_is_not():
    study = opened()
    before, item = rows(study, "stimuli"), study.items.first()
    for change in (
        lambda: update_study(study, ready_made_spec(seed=9)),
        lambda: replace_texts(item, {("Gold", "short"): "Changed"}),
        lambda: start_replacement(item),
        lambda: start_build(study),
    ):
        with pytest.raises(InputError, match=r"it is frozen. Clone it"):
            change()
    clone = clone_study(study)
    assert rows(clone, "stimuli") == before
    replace_texts(clone.items.first(), {("Gold", "short"): "Changed"})
    assert (rows(study, "stimuli"), Stimulus.objects.filter(text="Changed").count()) == (before, 1)


def test_no_post_gets_past_consent():
    visitor = Visitor(opened(tasks=ONE_CLASSIFIER))
    visitor.submit(consent="", start="yes", trial=1, answer="yes")
    assert (visitor.says("I agree to take part"), Subject.objects.count()) == (True, 0)


@pytest.mark.django_db(transaction=True)
def test_one_failed_check_counts_once_however_often_it_is_sent():
    study = opened(tasks=ONE_CLASSIFIER, quality={"checks": [CHECK, CHECK], "exclude": ["failed_checks"]})
    visitor = Visitor(study).begin().answer()
    post, subject = visitor.form | {"option_1": 1}, Subject.objects.get()
    at_once(6, lambda _: record_check(subject, 1, "Red"))
    visitor.send(post).send(post).answer().send(post).choose(2).finish()
    [row] = rows(study, "subjects")
    assert (row["status"], row["failed_checks"], CheckAnswer.objects.count()) == ("counted", 1, 2)


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("f.csv", "item,system,text\n1,A,gut\n2,A,ich mÃ¶chte", "f.csv, line 3"),
        ("f.jsonl", '{"item": 1, "system": "A", "text": "half an emoji \\ud83d"}', "f.jsonl, line 1"),
    ],
)
def test_broken_text_is_refused_on_the_way_in_with_its_row(name, content, place):
    with pytest.raises(InputError, match=place):
        read_stimuli(read_text(BytesIO(content.encode()), name))


def test_accents_and_emoji_reach_the_page_and_every_export():
    text = "Ich möchte 👩🏽‍🔬"
    study = opened(texts={("1", "A", "c"): text}, tasks=ONE_CLASSIFIER)
    assert Visitor(study).begin().texts == [text]
    written = {name: known.write(build_table(study, "stimuli")) for name, known in FORMATS.items()}
    assert all(text in written[name].decode() for name in ("csv", "json", "markdown"))


def test_a_job_with_no_worker_says_so_and_how_to_start_one(admin_client):
    study = unbuilt()
    start_build(study)
    page = admin_client.get(admin_url(study)).text
    assert "No worker is alive for the cpu queue. Start one with: evalplatform serve" in page


def test_an_empty_export_says_whom_it_left_out():
    study = opened(tasks=ONE_CLASSIFIER)
    Visitor(study).begin().answer()
    table = build_table(study, "classification")
    assert (table.notes[1], table.facts["subjects_left_out"]) == (
        "0 subjects for 1 seat. Left out: 1 unfinished.",
        1,
    )


def test_every_address_on_a_subjects_page_stays_under_a_proxys_sub_path(client):
    opened(tasks=ONE_CLASSIFIER)
    url, under = "/s/study/?PROLIFIC_PID=a", {"SCRIPT_NAME": "/lab"}
    with override_script_prefix("/lab/"):
        pages = [client.get(url, **under).text]
        onward = [client.post(url, data, **under).url for data in ({"consent": "yes"}, {"start": "yes"})]
        pages.append(client.get(url, **under).text)
    links = [
        link for link in re.findall(r'(?:href|src)="(/[^"]*)"', "".join(pages)) if "/static/" not in link
    ]
    assert (onward, client.cookies["subject"]["path"]) == ([f"/lab{url}"] * 2, "/lab/s/study/")
    assert links == [f"/lab{url}&amp;page=declined", f"/lab{url}&amp;page=withdraw"]
