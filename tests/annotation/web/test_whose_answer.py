"""An answer, a code and the right to withdraw belong to one person, whoever else uses the browser or id."""

from copy import copy

import pytest

from annotation.models import Arrivals, Judgement, Subject
from annotation.reports.subjects import payments_table
from annotation.studies.amendments.settings import set_key
from annotation.studies.rate_limit import MOST_TRIES
from annotation.subjects.erasure import erase_named
from annotation.subjects.links import invitations_table, invite
from tests.crowds import CHECK, from_prolific, pass_an_hour, statuses
from tests.factories import opened, rows, tasks
from tests.visitors import Visitor
from workspace.core.errors import InputError

pytestmark = pytest.mark.django_db
HAND_ON, WITHDRAW = "Hand this computer on", "Withdraw from the study"
GUESSING = "Too many IDs have been tried from your network"
AGE = {"question": "Age?", "options": ["adult", "child"], "accept": ["adult"]}


def classifying(seats=4, **changes):
    return opened(tasks=tasks(classification=seats), **changes)


def new_tab(visitor, query=""):
    return copy(visitor).visit(f"/s/study/{query}")


def answered(study):
    texts = {(row["item"], row["system"]): row["text"] for row in rows(study, "stimuli")}
    return [
        (row["subject"], texts[row["item"], row["system"]], row["answer"])
        for row in rows(study, "judgements")
    ]


@pytest.mark.parametrize("first", ["", "?participantId=A", "?survey_code=B"])
def test_an_open_tab_answers_for_its_own_subject_after_another_has_entered(first):
    study = classifying()
    tab = Visitor(study, first).begin()
    [text] = tab.texts
    new_tab(tab, "?participantId=B").begin()
    tab.answer("no")
    assert answered(study) == [("s001", text, "no")]


@pytest.mark.parametrize("page", ["instructions", "trial", "withdrawal", "handing on"])
def test_a_page_that_was_left_open_does_nothing_to_the_next_person(page):
    study = classifying()
    left = Visitor(study).submit()
    if page != "instructions":
        left.begin()
    if page in ("withdrawal", "handing on"):
        left = new_tab(left, "?page=" + ("withdraw" if page == "withdrawal" else "hand-on"))
    successor = new_tab(left, "?page=hand-on").submit().submit()
    if page != "instructions":
        successor.begin()
    before, shown = list(Subject.objects.values()), successor.heading
    assert (left.answer().status, left.heading) == (409, "That page was out of date")
    assert (list(Subject.objects.values()), successor.reload().heading) == (before, shown)


def test_a_page_of_someone_erased_is_not_stored_for_whoever_takes_their_id_next():
    study = classifying()
    old = from_prolific(study, "a").begin()
    erase_named(study, ["a"])
    new_tab(old, "?PROLIFIC_PID=a").begin()
    assert (old.answer().status, Judgement.objects.count()) == (409, 0)


def test_a_second_answer_to_a_page_is_told_that_the_first_counts_unless_it_is_the_same():
    study = classifying(items=2, quality={"checks": [CHECK]})
    visitor, told = Visitor(study).begin(), "Your first answer counts."
    while not visitor.code:
        same, other = copy(visitor), copy(visitor)
        if visitor.texts:
            visitor.answer("yes"), same.answer("yes"), other.answer("no")
        else:
            visitor.choose(2), same.choose(2), other.choose(1)
        assert [tab.says(told) for tab in (visitor, same, other)] == [False, False, True]
        assert other.heading == visitor.heading
    assert [answer for *_, answer in answered(study)] == ["yes", "yes"]


def test_a_double_click_on_the_screening_is_no_mistake():
    visitor = Visitor(classifying(recruiting={"screening": [AGE]})).submit()
    assert copy(visitor).choose(1).heading == visitor.choose(1).heading == "Instructions"


@pytest.mark.parametrize("finished", [True, False])
def test_the_plain_link_shows_nothing_of_someone_who_came_with_an_id(finished):
    study = classifying()
    first = Visitor(study, "?survey_code=1234")
    first.finish() if finished else first.begin()
    second = new_tab(first)
    assert (second.code, second.texts, WITHDRAW in second.links) == (None, [], False)
    new_tab(first, "?page=withdraw").submit(withdraw="yes", consent="")
    assert second.finish().code
    assert statuses(study) == {"s001": "counted" if finished else "unfinished", "s002": "counted"}


def test_a_lab_hands_one_computer_on_and_the_payment_list_says_so():
    study = classifying()
    computer = Visitor(study).finish()
    codes = {computer.code}
    assert computer.follow(HAND_ON).follow("Go back").code in codes
    codes.add(computer.follow(HAND_ON).submit().finish().code)
    Visitor(study).finish()
    shared = [(row["subject"], row["same_browser_as"]) for row in payments_table(study).records()]
    assert (len(codes), shared) == (2, [("s001", None), ("s002", "s001"), ("s003", None)])


def test_once_handed_on_the_browsers_history_withdraws_nobody():
    study = classifying()
    computer = Visitor(study, "?survey_code=1234").finish()
    assert computer.follow(HAND_ON).submit().heading == "This computer is ready"
    assert new_tab(computer, "?survey_code=1234&page=withdraw").status == 403


def test_the_next_person_cannot_withdraw_the_last_even_if_nobody_handed_on():
    computer = Visitor(classifying(), "?survey_code=1111").finish()
    second = new_tab(computer, "?survey_code=2222").begin()
    assert new_tab(computer, "?survey_code=1111&page=withdraw").status == 403
    assert second.follow(WITHDRAW).submit().heading == "You have withdrawn"


def test_those_who_were_stopped_or_screened_out_are_not_offered_another_go():
    quality = {"checks": [CHECK], "exclude": ["failed_checks"]}
    study = classifying(items=1, recruiting={"screening": [AGE]}, quality=quality)
    ended = [Visitor(study).submit().choose(2), Visitor(study).submit().choose(1).begin().choose(1)]
    assert [(visitor.form, HAND_ON in visitor.links) for visitor in ended] == [({}, False)] * 2


def test_an_id_belongs_to_its_platform():
    study = classifying(recruiting={"id_parameter": "who", "screening": [AGE]})
    Visitor(study, "?PROLIFIC_PID=1234").submit().choose(2)
    for parameter in ("survey_code", "participantId", "who"):
        assert Visitor(study, f"?{parameter}=1234").submit().choose(1).begin().answer().form["trial"] == "2"
    assert sorted(study.subjects.values_list("platform", flat=True)) == ["connect", "other", "sona"]
    with pytest.raises(InputError, match='"1234" fits both'):
        erase_named(study, ["1234"])


def test_a_bar_holds_for_the_same_platform_and_for_one_that_is_not_named():
    pilot = opened(slug="pilot", recruiting={"id_parameter": "who"})
    Visitor(pilot, "?survey_code=1").begin(), Visitor(pilot, "?who=2").begin()
    study = opened(recruiting={"barred_studies": ["pilot"], "id_parameter": "pid"})
    queries = ["survey_code=1", "pid=1", "participantId=2", "participantId=1"]
    assert [Visitor(study, f"?{query}").says("can't take part") for query in queries] == [True] * 3 + [False]


def test_naming_the_platform_of_an_open_study_keeps_its_subjects():
    study = classifying(recruiting={"id_parameter": "who"})
    visitor = Visitor(study, "?who=a").begin().answer()
    set_key(study, "platform", "prolific")
    assert (visitor.answer().form["trial"], Subject.objects.get().platform) == ("3", "prolific")
    with pytest.raises(InputError, match="would no longer be known"):
        set_key(study, "platform", "connect")


def test_naming_a_platforms_usual_parameter_makes_nobody_two_people():
    study = classifying()
    visitor = Visitor(study, "?participantId=a").begin()
    for parameter, trial in (("participantId", "2"), (None, "3")):
        set_key(study, "id_parameter", parameter)
        assert (visitor.answer().form["trial"], Subject.objects.count()) == (trial, 1)


@pytest.mark.parametrize("finished", [True, False])
def test_an_id_alone_resumes_the_trials_and_withdraws_nothing(finished):
    study = classifying()
    owner = Visitor(study, "?survey_code=1234").begin().answer()
    other = Visitor(study, "?survey_code=1234")
    sealed = other.form
    other.finish() if finished else other.answer()
    assert other.follow(WITHDRAW).says("s001") and not other.form
    other.send(sealed | {"withdraw": "yes"})
    assert statuses(study) == {"s001": "counted" if finished else "unfinished"}
    assert owner.reload().follow(WITHDRAW).submit().heading == "You have withdrawn"


@pytest.fixture
def one_hour(monkeypatch):
    """The test may run as the clock strikes."""
    from annotation.studies import rate_limit

    hour = rate_limit._this_hour()
    monkeypatch.setattr(rate_limit, "_this_hour", lambda: hour)


@pytest.mark.parametrize("address", ["203.0.113.7", "127.0.0.1"])
def test_past_the_limit_a_guesser_finds_no_subject_and_nobody_else_is_held_up(address, one_hour):
    study = classifying()
    owner = Visitor(study, "?survey_code=1234", address).begin()
    second_device = Visitor(study, "?survey_code=1234", address)
    for guess in range(MOST_TRIES):
        Visitor(study, f"?survey_code={guess}", address)
    right, wrong = (Visitor(study, f"?survey_code={guess}", address) for guess in (1234, 1235))
    assert (right.status, right.heading, set(right.form)) == (wrong.status, wrong.heading, set(wrong.form))
    assert (right.submit().status, right.heading, right.reload().texts) == (429, GUESSING, [])
    assert second_device.answer().form["trial"] == owner.reload().form["trial"] == "2"
    assert Visitor(study, "?survey_code=1234", "203.0.113.8").texts and wrong.finish().code
    Arrivals.objects.all().delete()
    assert right.reload().texts


def test_ids_that_are_all_in_use_are_no_way_round_the_limit(one_hour):
    study = classifying(seats=MOST_TRIES + 5, items=1)
    for number in range(MOST_TRIES + 5):  # a lecture hall, whose tries are forgiven
        assert Visitor(study, f"?survey_code={number}").begin().texts
    guessers = [Visitor(study, f"?survey_code={number}") for number in range(MOST_TRIES + 5)]
    assert [bool(one.texts) for one in guessers] == [True] * MOST_TRIES + [False] * 5
    assert guessers[-1].heading == GUESSING  # and not "full", which would send a real subject away


def test_a_long_random_id_is_not_counted_as_a_guess():
    from_prolific(classifying(), "5f3c9a0b7d1e4c2a8b6f0e9d").begin()
    assert Arrivals.objects.count() == 0


@pytest.mark.parametrize(
    ("query", "recruiting", "at_work"),
    [
        ("invitation", {}, 2),
        ("?survey_code=", {}, 2),
        ("?who=", {"id_parameter": "who"}, 2),
        ("?who=", {"id_parameter": "who", "platform_replaces": True}, 5),
        ("?who=", {"id_parameter": "who", "platform": "prolific"}, 5),
        ("?participantId=", {}, 5),
    ],
)
def test_only_a_platform_that_replaces_people_takes_over_a_live_seat(query, recruiting, at_work):
    study = classifying(seats=2, recruiting=recruiting)
    invite(study, list("abcde"))
    links = [
        link if query == "invitation" else query + name for name, link, _ in invitations_table(study, "").rows
    ]
    assert sum(bool(Visitor(study, link).begin().texts) for link in links) == at_work
    pass_an_hour()
    assert Visitor(study, links[-1]).begin().texts
