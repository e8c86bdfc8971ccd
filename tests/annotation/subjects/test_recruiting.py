"""How subjects arrive, and with what they leave."""

from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction
from django.db.models import F
from django.test import RequestFactory

from annotation.models import Arrivals, ScreenedOut, Study, Subject
from annotation.reports.live import live_status
from annotation.reports.subjects import payments_table
from annotation.spec.platforms import Origin
from annotation.spec.study import SpecError
from annotation.studies.amendments.settings import set_key
from annotation.studies.amendments.wording import reword
from annotation.studies.drafts import clone_study
from annotation.studies.lifecycle import close_study
from annotation.studies.rate_limit import admit_arrival, network_of
from annotation.subjects.admission import admit
from annotation.subjects.erasure import erase_named
from annotation.subjects.links import codes_table, invitations_table, invite
from annotation.subjects.seating import join
from tests.crowds import RETURN, at_once, from_prolific, pass_an_hour, statuses
from tests.factories import draft, opened, ready_made_spec, rows, tasks
from tests.visitors import Visitor
from workspace.core.errors import InputError
from workspace.models import Team

pytestmark = pytest.mark.django_db
HAND = {"question": "Hand?", "options": ["left", "right", "neither"], "accept": ["left", "right"]}
LEFT, RIGHT, NEITHER = 1, 2, 3


def codes(study):
    return {row["outcome"]: row["code"] for row in codes_table(study).records()}


def seated(study):
    return dict(study.subjects.values_list("outside_id", "label"))


def test_prolific_needs_no_set_up_and_each_outcome_has_its_code_and_link():
    study = opened(tasks=tasks(ranking=1))
    exits = {
        "no_consent": from_prolific(study, "a").follow("I do not agree").exit,
        "withdrawn": from_prolific(study, "b").begin().follow("Withdraw from the study").submit().exit,
        "completed": from_prolific(study, "c").finish().exit,
        "turned_away": from_prolific(study, "d").exit,
    }
    known = codes(study)
    assert exits == {outcome: (known[outcome], RETURN + known[outcome]) for outcome in exits}
    assert len({*known.values(), *codes(clone_study(study)).values()}) == 12
    paid = [
        (r["outside_id"], r["submission"], r["outcome"], r["code"]) for r in payments_table(study).records()
    ]
    assert paid == [
        ("b", "b-session", "withdrawn", known["withdrawn"]),
        ("c", "c-session", "completed", known["completed"]),
    ]


SONA = "https://uni.sona-systems.com/webstudy_credit.aspx?experiment_id=1&credit_token=t&survey_code="


@pytest.mark.parametrize(
    ("recruiting", "query", "code", "link"),
    [
        ({"codes": {"completed": "C1"}}, "?PROLIFIC_PID=a", "C1", f"{RETURN}C1"),
        (
            {"codes": {"completed": "C1"}, "id_parameter": "pid", "platform": "prolific"},
            "?pid=a",
            "C1",
            f"{RETURN}C1",
        ),
        ({"codes": {"completed": "C1"}}, "?participantId=A&assignmentId=B", "C1", None),
        (
            {"links": {"completed": "https://c.example/{code}"}, "codes": {"completed": "C1"}},
            "?participantId=A",
            "C1",
            "https://c.example/C1",
        ),
        ({"links": {"completed": SONA + "{id}"}}, "?survey_code=4711", "personal", f"{SONA}4711"),
        (
            {"links": {"completed": SONA + "{id}"}, "id_parameter": "who"},
            "?who=a%2Bb@c",
            "personal",
            f"{SONA}a%2Bb%40c",
        ),
        ({"links": {"completed": SONA + "{id}"}}, "", "personal", None),
    ],
)
def test_each_platform_gets_its_subject_back(recruiting, query, code, link):
    visitor = Visitor(opened(items=1, recruiting=recruiting), query).finish()
    assert visitor.exit == (Subject.objects.get().code if code == "personal" else code, link)


@pytest.mark.parametrize(
    "query",
    [
        "?PROLIFIC_PID={{%PROLIFIC_PID%}}",
        "?participantId=",
        "?survey_code=%00",
        "?invitation=%00",
        "?invitation=1",
        "?PROLIFIC_PID=invited:Al",
    ],
)
def test_a_link_with_a_broken_id_takes_no_seat(client, query):
    study = opened()
    invite(study, ["Al"])
    reply = client.post(f"/s/study/{query}", {"consent": "yes"})
    assert (reply.status_code, "This link is not complete" in reply.text, Subject.objects.count()) == (
        400,
        True,
        0,
    )


def test_an_invitation_is_one_subject_and_a_study_can_admit_nobody_else():
    study = opened(recruiting={"admit": "invited"})
    invite(study, ["Al", "Bo", "Al"])
    link = invitations_table(study, "").rows[0][1]
    invite(study, ["Al"])
    assert [Visitor(study).status, from_prolific(study, "Al").status] == [403, 403]
    Visitor(study, link).begin().answer()
    assert Visitor(study, link).form["trial"] == "2"
    assert [(name, state) for name, _, state in invitations_table(study, "").rows] == [
        ("Al", "begun"),
        ("Bo", "unused"),
    ]


def test_one_outside_id_is_one_subject_on_any_device_and_one_browser_may_hold_two():
    study = opened(recruiting={"admit": "outside_id"})
    laptop = from_prolific(study, "a").begin().answer()
    phone = from_prolific(study, "a")
    assert phone.texts == laptop.texts
    phone.answer()
    assert laptop.answer().form["trial"] == phone.reload().form["trial"] == "3"
    assert laptop.visit("/s/study/?PROLIFIC_PID=b").begin().form["trial"] == "1"
    assert (seated(study), Visitor(study).heading) == (
        {"a": "s001", "b": "s002"},
        "This link is not complete",
    )


def test_a_refused_cookie_does_not_lose_the_id():
    visitor = from_prolific(opened(), "a")
    visitor.client.cookies.clear()
    visitor.submit().follow("Go on").begin()
    assert Subject.objects.get().outside_id == "a"


@pytest.mark.django_db(transaction=True)
def test_one_id_on_many_devices_at_once_takes_one_seat():
    study = opened(tasks=tasks(ranking=9))
    assert len(set(at_once(6, lambda n: join(study, f"device-{n}", Origin("prolific", "a"))))) == 1
    twin = Subject.objects.get()
    twin.pk, twin.token, twin.turn = None, "other", 2
    with pytest.raises(IntegrityError), transaction.atomic():
        twin.save()


def test_a_replacement_who_arrives_seconds_later_takes_over_the_stalest_unfinished_seat():
    study = opened(tasks=tasks(classification=3))
    done, working, quitter = (from_prolific(study, name).begin() for name in ("done", "working", "quitter"))
    opening = quitter.texts
    done.finish()
    quitter.answer()
    working.answer()
    assert Visitor(study).says("This study is full")
    replacement = from_prolific(study, "replacement").begin()
    assert (replacement.texts, seated(study)["replacement"]) == (opening, "s003-2")
    assert [(work.subject.label, state) for work, state in live_status(study).notable] == [
        ("s003", "dropped out, seat taken over")
    ]
    assert all(visitor.finish().code for visitor in (replacement, working, quitter))
    assert statuses(study) == {"s001": "counted", "s002": "counted", "s003": "extra", "s003-2": "counted"}
    assert from_prolific(study, "late").says("This study is full")


@pytest.mark.django_db(transaction=True)
def test_replacements_who_arrive_together_take_over_different_seats():
    study = opened(tasks=tasks(ranking=8))
    for number in range(8):
        join(study, f"early-{number}")
    taken = at_once(6, lambda n: join(study, f"late-{n}", Origin("prolific", f"id-{n}")))
    assert sorted((subject.seat.number, subject.turn) for subject in taken) == [(n, 2) for n in range(1, 7)]


def test_subjects_of_a_named_study_of_the_same_team_are_barred():
    pilot = opened(slug="pilot")
    from_prolific(pilot, "a").begin()
    study = opened(recruiting={"barred_studies": ["pilot"]})
    barred = from_prolific(study, "a")
    barred.client.handler.enforce_csrf_checks = False
    assert (barred.submit(consent="yes").code, seated(study)) == (codes(study)["turned_away"], {})
    assert from_prolific(study, "b").begin().texts
    Study.objects.filter(pk=pilot.pk).update(team=Team.objects.create(name="others"))
    assert from_prolific(study, "a").says("I agree")
    with pytest.raises(InputError, match='this team has no study "pilot"'):
        draft(slug="third", recruiting={"barred_studies": ["pilot"]})


def test_each_consent_stores_the_version_of_the_text_that_was_read():
    study = opened(strings={"consent_text": "Frist text"})
    first, slow = Visitor(study).begin(), Visitor(study)
    reword(study, "consent_text", "First text")
    assert slow.submit().says("First text") and Subject.objects.count() == 1
    assert slow.begin().texts and first.reload().texts
    texts = {row["version"]: row["text"] for row in rows(study, "consents")}
    assert [texts[row["consent_version"]] for row in rows(study, "subjects")] == ["Frist text", "First text"]


def test_only_those_who_bring_an_id_are_told_that_it_is_stored():
    study = opened()
    assert [v.says("We also store the ID") for v in (Visitor(study), from_prolific(study, "a"))] == [
        False,
        True,
    ]


def test_screening_turns_away_the_ineligible_and_those_over_a_quota_for_good():
    study = opened(tasks=tasks(ranking=3), recruiting={"screening": [HAND | {"quotas": {"left": 1}}]})
    undecided = Visitor(study).submit()
    assert not undecided.says("Please choose") and undecided.choose(9).says("Please choose an answer.")
    assert undecided.submit(screening="", start="yes").heading == "Before you begin"
    assert undecided.choose(NEITHER).reload().heading == "This study has no place for you"
    assert from_prolific(study, "a").submit().choose(LEFT).heading == "Instructions"
    form = from_prolific(study, "b").submit()
    post, code = form.form | {"option_1": RIGHT}, codes(study)["screened_out"]
    assert (
        form.choose(LEFT).exit
        == form.send(post).exit
        == from_prolific(study, "b").exit
        == (code, RETURN + code)
    )
    pass_an_hour()
    assert from_prolific(study, "c").submit().choose(LEFT).heading == "Instructions"
    set_key(study, "quotas.1.left", 2)
    assert from_prolific(study, "d").submit().choose(LEFT).heading == "Instructions"
    assert [(r["subject"], r["status"], r["answer"]) for r in rows(study, "screening")][3:] == [
        ("x001", "ineligible", "neither"),
        ("x002", "quota", "left"),
    ]


def test_someone_who_was_screened_out_is_on_the_payment_list_until_erased():
    study = opened(recruiting={"screening": [HAND]})
    from_prolific(study, "a").submit().choose(NEITHER)
    assert [row[:5] for row in payments_table(study).rows] == [
        ["a", "prolific", "a-session", "x001", "screened_out"]
    ]
    assert erase_named(study, ["a"]) == 1
    assert (payments_table(study).rows[0][:4], rows(study, "screening")) == (["", "", "", "x001"], [])


def test_a_replacement_takes_over_a_seat_that_keeps_the_quotas():
    study = opened(recruiting={"screening": [HAND | {"quotas": {"left": 1, "right": 1}}]})
    for name, hand in (("a", RIGHT), ("b", LEFT), ("c", LEFT)):
        from_prolific(study, name).submit().choose(hand)
    assert seated(study) == {"a": "s001", "b": "s002", "c": "s002-2"}


@pytest.mark.django_db(transaction=True)
def test_a_crowd_cannot_overfill_a_quota():
    study = opened(tasks=tasks(ranking=12), recruiting={"screening": [HAND | {"quotas": {"left": 3}}]})
    at_once(12, lambda n: admit(Study.objects.get(), study.spec, f"token-{n}", Origin(), ["left"]))
    assert (Subject.objects.count(), ScreenedOut.objects.count()) == (3, 9)


def test_practice_breaks_and_the_debrief_come_in_their_places_and_store_no_answer():
    practice = [
        {"texts": ["P1", "P2"], "feedback": "P1 is odd."},
        {"texts": ["Q1"]},
        {"texts": ["R"], "task": "ranking"},
    ]
    recruiting = {"practice": practice, "break_every": 2, "debrief": "Some texts were <generated>."}
    study = opened(items=4, tasks=tasks(classification=1), recruiting=recruiting)
    visitor = Visitor(study).begin()
    stale = visitor.form | {"answer": "no"}
    assert (visitor.texts, visitor.says("Practice 1 of 2"), visitor.submit().texts) == (["P1"], True, ["P1"])
    assert visitor.submit(trial=1, answer="no").answer().says("P1 is odd.")
    assert visitor.submit().reload().texts == ["Q1"]
    assert visitor.answer().heading == "The practice is over"
    assert visitor.submit().send(stale).says("1 of 4")
    assert visitor.answer().answer().reload().says("You have done 2 of 4.")
    assert visitor.submit().answer().answer().says("Some texts were <generated>.") and visitor.code
    assert [(row["trial"], row["answer"]) for row in rows(study, "judgements")] == [
        (n, "yes") for n in range(1, 5)
    ]


def test_a_lecture_hall_of_500_gets_in_by_default():
    study = opened()
    most = study.spec.recruiting.most_per_address
    assert all(admit_arrival(study, "203.0.113.7", most) for _ in range(500))


def test_an_address_past_its_limit_sends_no_newcomer_but_its_subjects_go_on(caplog):
    study, address = opened(tasks=tasks(ranking=9), recruiting={"most_per_address": 2}), "203.0.113.7"
    first, _, third = (Visitor(study, address=address).begin() for _ in range(3))
    assert (third.status, third.heading) == (429, "Too many people have joined from your network")
    assert first.finish().code and Visitor(study, address="203.0.113.8").begin().texts
    assert address not in str([*Arrivals.objects.values(), *Subject.objects.values(), caplog.text])
    Arrivals.objects.update(hour=F("hour") - timedelta(hours=1))
    close_study(study)
    assert Arrivals.objects.count() == 0


@pytest.mark.django_db(transaction=True)
def test_a_crowd_cannot_pass_the_limit_of_its_address():
    study = opened()
    assert sum(at_once(10, lambda _: admit_arrival(study, "203.0.113.7", 4))) == 4


@pytest.mark.parametrize(
    ("address", "network"),
    [
        ("2001:db8::7", "2001:db8::/64"),
        ("::ffff:203.0.113.7", "203.0.113.7"),
        ("127.0.0.1", None),
        ("", None),
    ],
)
def test_an_address_is_the_servers_word_and_not_the_visitors(address, network):
    request = RequestFactory().get("/", REMOTE_ADDR=address, HTTP_X_FORWARDED_FOR="198.51.100.1")
    assert network_of(request) == network


@pytest.mark.parametrize(
    ("recruiting", "message"),
    [
        ({"codes": {"complete": "A"}}, 'Did you mean "completed"'),
        ({"codes": {"completed": "A B"}}, "completed must be up to 64 letters"),
        ({"links": {"completed": "javascript:alert(1)"}}, "starts with https://"),
        ({"links": {"completed": f"{SONA}XXXX"}}, "write {id} for the subject's id"),
        ({"id_parameter": "page"}, 'but not "invitation" or "page"'),
        ({"screening": [HAND | {"quotas": {"lefty": 1}}]}, 'screening number 1: there is no option "lefty"'),
        ({"screening": [HAND | {"quota": {}}]}, 'Did you mean "quotas"'),
        ({"practice": [{"texts": ["a"], "task": "rank"}]}, 'Did you mean "ranking"'),
    ],
)
def test_a_mistake_in_the_spec_is_named(recruiting, message):
    with pytest.raises(SpecError, match=message):
        ready_made_spec(recruiting=recruiting)
