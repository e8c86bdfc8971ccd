import pytest

from annotation.models import Judgement, Study, Subject
from annotation.sharing.spec_files import read_spec, spec_as_toml
from annotation.studies.lifecycle import close_study, open_study
from tests.annotation.admin.test_studies import Untouched
from tests.crowds import CHECK, from_prolific, statuses
from tests.factories import draft, opened, rows, tasks
from tests.teams import client_of, member
from workspace.admin.pages_admin import admin_url

pytestmark = pytest.mark.django_db
RECRUITING = {
    "admit": "outside_id",
    "reward": 1.5,
    "break_every": 2,
    "debrief": "One\n\nTwo",
    "codes": {"completed": "C1"},
    "links": {"completed": "https://example.org/?id={id}"},
    "screening": [{"question": "<u>Hand?", "options": ["<u>a = b", "c"], "quotas": {"<u>a = b": 1}}],
    "practice": [{"texts": ["One\nline", "Two"], "feedback": "Fine"}],
}
QUALITY = {"checks": [CHECK, CHECK], "exclude": ["too_fast", "failed_checks"], "fastest_seconds": 0.5}


def save(client, study, view="running", **changes):
    url = admin_url(study, view)
    reply = client.post(url, Untouched(client.get(url).text).data | changes, follow=True)
    study.refresh_from_db()
    return reply.text


def test_the_settings_page_sets_what_a_spec_file_does(admin_client, tmp_path):
    study, wanted = draft(), draft(slug="wanted", recruiting=RECRUITING, quality=QUALITY).spec
    typed = {
        **{key: RECRUITING[key] for key in ("admit", "reward", "break_every", "debrief")},
        **{"codes-completed": "C1", "links-completed": RECRUITING["links"]["completed"]},
        **{"screening-1-question": "<u>Hand?", "screening-1-options": "<u>a = b\r\nc"},
        **{"practice-0-texts": "One\r\nline\r\n---\r\nTwo", "practice-0-feedback": "Fine"},
        **{
            f"checks-{n}-{k}": v if k == "question" else "\n".join(v)
            for n in (0, 2)
            for k, v in CHECK.items()
        },
        **{"exclude": QUALITY["exclude"], "fastest_seconds": 0.5, "screening-1-quotas": "<u>a = b = 1"},
    }
    mistaken = save(admin_client, study, **typed | {"checks-2-accept": "Bleu"})
    assert "There is no option &quot;Bleu&quot;." in mistaken and study.spec.quality.checks == []
    save(admin_client, study, **typed)
    assert (study.spec.recruiting, study.spec.quality) == (wanted.recruiting, wanted.quality)
    (tmp_path / "s.toml").write_bytes(spec_as_toml(study))
    assert read_spec(tmp_path / "s.toml")[0].recruiting == wanted.recruiting
    open_study(study)
    assert "Saved." in save(admin_client, study, break_every=9) and rows(study, "changes") == []
    save(admin_client, study, reward=2, **{"screening-0-quotas": "c = 2"})
    assert [(row["by"], row["target"], row["after"]) for row in rows(study, "changes")] == [
        ("admin", "reward", "2.0"),
        ("admin", "quotas of question 1", '{"c": 2}'),
    ]
    assert (
        "<u>" not in admin_client.get(admin_url(study, "live")).text + admin_client.get(admin_url(study)).text
    )


def test_the_optional_steps_can_be_previewed_and_count_nowhere(admin_client):
    study = opened(recruiting=RECRUITING, quality=QUALITY)
    url, seen = admin_url(study, "steps", "ranking", 0), []
    for words in ("Hand?", "Practice 1 of 1", "Fine", "practice is over", "Blue", "Blue", "Time for a break"):
        seen.append(words in admin_client.get(url).text)
        url = admin_client.post(url, {"option_1": 1, "rank_1": 1, "rank_2": 2}).url
    assert (seen, "About this study" in admin_client.get(url).text, Subject.objects.count()) == (
        [True] * 7,
        True,
        0,
    )


def test_an_open_study_is_amended_and_its_people_erased_in_the_admin(admin_client):
    study = opened(tasks=tasks(classification=2))
    from_prolific(study, "zebra").finish().follow("Withdraw from the study").submit()
    from_prolific(study, "okapi").finish()
    url = "/admin/annotation/subject/"
    assert "1 result" in admin_client.get(f"{url}?q=okapi").text
    chosen = {"_selected_action": Subject.objects.get(outside_id="okapi").pk, "reason": "okapi cheated"}
    admin_client.post(url, chosen | {"action": "exclude_subjects"})
    assert "s002</textarea>" in admin_client.post(url, chosen | {"action": "erase"}, follow=True).text
    assert "Added 1 seat. Classification, with 3 subjects" in save(
        admin_client, study, "add_seats", task="classification", seats=1
    )
    save(admin_client, study, "reword", classification_instructions="Read.")
    save(admin_client, study, "exclude_items", excluded_items="1\n2")
    assert "has no item" in save(admin_client, study, "exclude_items", excluded_items="9")
    assert "1 subject withdrew" in save(admin_client, study, "exclude_items", excluded_items="2")
    assert "1 subject withdrew" not in save(admin_client, study, "erase")
    assert (Judgement.objects.count(), statuses(study)) == (3, {"s001": "withdrawn", "s002": "excluded"})
    assert [
        (row["action"], row["target"], row["reason"])
        for row in rows(study, "changes")
        if row["by"] == "admin"
    ] == [
        ("exclude_subject", "s002", "s002 cheated"),
        ("add_seats", "classification", ""),
        ("reword", "classification instructions", ""),
        *[("exclude_item", "1", ""), ("exclude_item", "2", ""), ("include_item", "1", "")],
        ("erase", "s001", ""),
    ]
    assert b"okapi" in admin_client.get(admin_url(study, "payments", "csv")).getvalue()
    close_study(Study.objects.get())
    save(admin_client, study, "anonymise")
    assert b"okapi" not in admin_client.get(admin_url(study, "payments", "csv")).getvalue()


def test_a_viewer_watches_but_gets_no_outside_id_or_invitation(admin_client):
    study = opened()
    from_prolific(study, "zebra").finish()
    assert "http://testserver/s/study/?invitation=" in save(admin_client, study, "links", names="Al")
    viewer = client_of(member(default="viewer"))
    closed = [
        admin_url(study, "links"),
        *(admin_url(study, name, "csv") for name in ("payments", "invitations")),
    ]
    assert [viewer.get(url).status_code for url in closed] == [403] * 3
    pages = [viewer.get(url) for url in (admin_url(study, "live"), "/admin/annotation/subject/")]
    assert [(page.status_code, "zebra" in page.text) for page in pages] == [(200, False)] * 2
    assert viewer.get("/admin/annotation/subject/?outside_id__startswith=z").status_code == 400
