import csv
import json
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotation.generation.supplied import Draw, Supplied
from annotation.models import Study
from annotation.sharing.spec_files import spec_as_toml, study_from_file, write_study
from annotation.stimuli.continuations import MissingContinuations, prompts_of, supplied_file_names
from annotation.stimuli.store import check_study
from annotation.studies.build_jobs import start_build, start_drawing, start_replacement, supply
from annotation.studies.drafts import clone_study, update_study
from annotation.studies.lifecycle import open_study
from tests.factories import GOLD, generated_spec, rows, run_here, unbuilt
from workspace.admin.pages_admin import admin_url
from workspace.core.errors import InputError
from workspace.teams.access import default_team

pytestmark = pytest.mark.django_db
API = {"name": "Big API", "kind": "file"}
WORDS = "uno due tre quattro cinque sei sette otto nove dieci"
SPEC = """
slug = "s"
title = "T"
corpus = "corpus.txt"
design = {items = 3}
systems = [{name = "Gold", kind = "gold"}, {name = "Big API", kind = "file"}]
tasks = [{kind = "ranking", subjects = 4}]
"""


def waiting(systems=(GOLD, API)):
    study = unbuilt(systems=list(systems))
    assert run_here(start_build(study)).state == "done"
    return study


def answers(study, *texts):
    draws = [Draw(1, prompt, text) for prompt in prompts_of(study).is_spare for text in texts]
    return Supplied("api.csv", draws)


def finished(study, job):
    assert run_here(job).error == ""
    study.refresh_from_db()
    return study


def supplied():
    study = waiting()
    return finished(study, supply(study, "Big API", answers(study, "No.", f"{WORDS} undici")))


def test_supplied_texts_are_cut_checked_and_recorded_like_all_others():
    study = supplied()
    own = [row for row in rows(study, "stimuli") if row["system"] == "Big API"]
    assert [(r["text"].removeprefix(r["prompt"]), r["redraws"]) for r in own] == [
        (" uno due tre quattro cinque", 1),
        (f" {WORDS}", 1),
    ] * 8
    assert "Big API: for the items kept, 8 of 16 draws (50%) were rejected" in str(
        check_study(study).findings
    )
    assert [(r["setting"], r["value"]) for r in rows(study, "systems") if r["system"] == "Big API"] == [
        ("kind", "file"),
        ("continuations", "216"),
        ("file", "api.csv"),
    ]


def test_the_build_waits_for_every_file():
    study = waiting([API, API | {"name": "Other"}])
    assert supply(study, "Other", answers(study, f"{WORDS} undici")) is None
    for act in (start_build, open_study):
        with pytest.raises(MissingContinuations, match="waits for the continuations of Big API"):
            act(study)
    assert finished(study, supply(study, "Big API", answers(study, f"e {WORDS}"))).is_built


def test_a_refused_file_leaves_the_earlier_one_and_its_stimuli():
    study = supplied()
    before = rows(study, "stimuli")
    with pytest.raises(InputError, match=r"could not complete 52 items\. It stopped too short \(52\)"):
        supply(study, "Big API", Supplied("new.csv", answers(study, "too few words").draws))
    assert (rows(study, "stimuli"), supplied_file_names(study)) == (before, {"Big API": "api.csv"})
    open_study(study)
    with pytest.raises(InputError, match="frozen"):
        supply(study, "Big API", answers(study, f"e {WORDS}"))


def test_an_edit_keeps_the_file_and_a_build_says_if_it_no_longer_fits():
    study = supplied()
    before, prompts = rows(study, "stimuli"), prompts_of(study)
    update_study(study, generated_spec(systems=[GOLD, API | {"origin": "A large model"}]))
    assert rows(finished(study, start_build(study)), "stimuli") == before
    update_study(study, generated_spec(systems=[GOLD, API], seed=5))
    assert 'System "Big API": api.csv, line 1: the study has no prompt' in run_here(start_build(study)).error
    assert prompts_of(study) != prompts
    assert finished(study, supply(study, "Big API", answers(study, f"e {WORDS}"))).is_built


def test_a_clone_has_the_spares_and_a_written_study_rebuilds_the_same_texts(tmp_path):
    clone = clone_study(supplied(), "clone")
    before = rows(clone, "stimuli")
    after = rows(finished(clone, start_replacement(clone.items.first())), "stimuli")
    assert {old["item"] for old, new in zip(before, after, strict=True) if old != new} == {"1"}
    assert b"jsonl" not in spec_as_toml(clone)
    assert write_study(clone, tmp_path / "s.toml")[-1].name == "clone-continuations-2.jsonl"
    clone.delete()
    with study_from_file(default_team(), tmp_path / "s.toml") as again:
        assert rows(finished(again, start_build(again)), "stimuli") == after


def test_the_admin_gives_the_prompts_and_takes_an_upload(admin_client):
    study = unbuilt(systems=[GOLD, API])
    assert "Draw the prompts" in admin_client.get(admin_url(study)).text
    assert "-file" not in admin_client.get(admin_url(study, "define")).text.partition('id="systems"')[2]
    finished(study, start_drawing(study))
    assert "Upload continuations" in admin_client.get(admin_url(study)).text
    exported = admin_client.get(admin_url(study, "prompts", "jsonl")).getvalue()
    filled = exported.replace(b'"continuation": ""', f'"continuation": "e {WORDS}"'.encode())

    def upload(content):
        data = {"system": "Big API", "file": SimpleUploadedFile("api.jsonl", content)}
        return admin_client.post(admin_url(study, "supply"), data, follow=True).text

    assert "api.jsonl, line 1: the study has no prompt" in upload(filled.replace(b"Il ", b"Lo ", 1))
    assert "Stored 108 rows for Big API." in upload(filled)
    study.refresh_from_db()
    assert len(rows(finished(study, study.job), "stimuli")) == 32


def study_command(*words):
    output = StringIO()
    call_command("study", *map(str, words), stdout=output, stderr=output)
    return output.getvalue()


@pytest.mark.django_db(transaction=True)
def test_the_commands_lead_from_a_spec_to_the_stimuli(corpus_file, tmp_path):
    (tmp_path / "s.toml").write_text(SPEC)
    assert study_command("create", tmp_path / "s.toml").endswith("study supply s 'Big API' FILE\n")
    with pytest.raises(CommandError, match="waits for the continuations"):
        study_command("open", "s")
    study_command("prompts", "s", "--output", tmp_path / "p.csv")
    with (tmp_path / "p.csv").open(encoding="utf-8-sig") as file:
        lines = [json.dumps(row | {"continuation": f"e {WORDS}"}) for row in csv.DictReader(file)]
    (tmp_path / "c.jsonl").write_text("\n".join(lines))
    with pytest.raises(CommandError, match=r'no "file" system "Gold"\. It has: Big API'):
        study_command("supply", "s", "Gold", tmp_path / "c.jsonl")
    assert study_command("supply", "s", "Big API", tmp_path / "c.jsonl").endswith("study open s\n")
    assert Study.objects.get().items.count() == 3


@pytest.mark.parametrize(
    ("value", "message"),
    [('"later.csv"', "There is no file .*later.csv. Until you have it"), ("[1]", "number 2, file: must be")],
)
def test_a_wrong_file_key_creates_nothing(corpus_file, tmp_path, value, message):
    (tmp_path / "s.toml").write_text(SPEC.replace('kind = "file"', f'kind = "file", file = {value}'))
    with pytest.raises(CommandError, match=message):
        study_command("create", tmp_path / "s.toml")
    assert not Study.objects.exists()
