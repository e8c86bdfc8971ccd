import csv
import json
from io import StringIO

import openpyxl
import pytest
from django.core.management import CommandError, call_command

from annotation.models import Study
from annotation.sharing.spec_files import study_from_file
from modeling.models import Corpus
from tests.factories import GOLD, MARKOV, built, draft, opened, rows, tasks
from tests.visitors import Visitor
from workspace.teams.access import default_team

pytestmark = pytest.mark.django_db(transaction=True)
SPEC = """
slug = "s"
title = "T"
corpus = "corpus.txt"
design = {items = 3}
systems = [{name = "Gold", kind = "gold"}, {name = "Markov", kind = "markov"}]
tasks = [{kind = "ranking", subjects = 4}]
"""


def study(*words):
    output = StringIO()
    call_command("study", *map(str, words), stdout=output, stderr=StringIO())
    return output.getvalue()


def test_a_study_goes_from_its_file_to_its_tables(corpus_file, tmp_path):
    (tmp_path / "s.toml").write_text(SPEC)
    assert study("create", tmp_path / "s.toml") == "s\n"
    assert "[ok] Cells: 3 items by 2 systems by 4 conditions" in study("check", "s")
    assert study("item", "s", 2) != study("replace", "s", 2) == study("item", "s", 2)
    assert study("open", "s") == "http://127.0.0.1:8000/s/s/\n"
    code = Visitor(Study.objects.get()).finish().code
    study("paid", "s", code)
    study("exclude", "s", "s001")
    assert "ranking: 4 seats, 4 free, 0 counted, 0 working, 0 idle, 0 extra, 1 excluded" in study(
        "status", "s"
    )
    study("exclude", "s", "s001", "--undo")
    assert json.loads(study("export", "s", "--table", "ranking", "--format", "json"))["rows"][0]["5+5 n"] == 3
    study("export", "s", "--table", "judgements", "--output", tmp_path / "j.xlsx")
    assert openpyxl.load_workbook(tmp_path / "j.xlsx")["Table"].max_row == 7
    study("figure", "s", "--task", "ranking", "--output", tmp_path / "f.pdf")
    assert (tmp_path / "f.pdf").read_bytes().startswith(b"%PDF")
    study("pause", "s")
    study("clone", "s", "--as", "second")
    study("delete", study("simulate", "second").strip())
    study("close", "s")
    assert study("list") == "second\tdraft\tT\ns\tclosed\tT\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('title = "T"', "title = T", r"s\.toml is not valid TOML: .*line 3"),
        (
            "items = 3",
            "itmes = 3",
            r's\.toml: design, itmes: there is no such key here\. Did you mean "items"',
        ),
        ("corpus.txt", "gone.txt", r"There is no file .*gone\.txt, and no stored corpus"),
        ('"markov"', '"markov", corpus = "gone.txt"', r"There is no file .*gone\.txt"),
        ('"markov"', '"causal_lm", model = "./gone"', "systems number 2, model: There is no folder"),
        ("items = 3", "items = 900", "too small for 900 items"),
    ],
)
def test_a_failed_create_leaves_nothing(corpus_file, tmp_path, settings, old, new, message):
    before = set(settings.MEDIA_ROOT.rglob("*.gz"))
    (tmp_path / "s.toml").write_text(SPEC.replace(old, new))
    with pytest.raises(CommandError, match=message):
        study("create", tmp_path / "s.toml")
    assert (Study.objects.count(), Corpus.objects.count(), set(settings.MEDIA_ROOT.rglob("*.gz"))) == (
        0,
        0,
        before,
    )


@pytest.mark.parametrize("ready_made", [True, False])
def test_a_study_written_back_to_toml_creates_the_same_study(tmp_path, ready_made):
    task = {
        "kind": "classification",
        "subjects": 2,
        "question": 'A "person"?',
        "machine_answer": "no",
        "strings": {"yes": "Sì]"},
    }
    common = {"tasks": [task, *tasks(ranking=1)], "strings": {"done_text": "One\n\n[two]\\"}}
    if ready_made:
        original = draft(
            texts={("007", "=A", "c"): "- one,\n'two'", ("007", "None", "c"): "'@x"}, gold="None", **common
        )
    else:
        original = built(
            design={"items": 3, "replaced": [1]}, systems=[GOLD, MARKOV | {"corpus": "corpus"}], **common
        )
    stimuli = rows(original, "stimuli")
    study("write", "study", "--output", tmp_path / "again.toml")
    study("delete", "study")
    study("create", tmp_path / "again.toml")
    again = Study.objects.get()
    assert rows(again, "stimuli") == stimuli
    assert again.spec.model_dump(exclude={"stimuli", "encoding"}) == original.spec.model_dump(
        exclude={"stimuli", "encoding"}
    )


def test_a_printed_spec_names_the_stored_corpus(tmp_path):
    original = built()
    (tmp_path / "s.toml").write_text(study("write", "study").replace('slug = "study"', 'slug = "again"'))
    with study_from_file(default_team(), tmp_path / "s.toml") as again:
        assert again.spec.same_stimuli_as(original.spec)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["open", "nothing"], 'There is no study "nothing"'),
        (["item", "study", "99"], 'has no item "99"'),
        (["exclude", "study", "s999"], 'no subject with the label or code "s999"'),
        (["export", "study", "--output", "t.xls"], "Give --format, or end the name of t.xls"),
        (["clone", "study", "--as", "study"], "already a study"),
        (["export", "study", "--output", "/no/such/folder/x.csv"], "Can't write"),
        (["exclude", "study"], "Name some subjects, or give --items"),
        (["exclude", "study", "--items", "1", "2", "3"], "would leave no item"),
        (["extend", "study", "0"], "at least one seat"),
        (["extend", "study", "9999"], "subjects: must be less than or equal to 10000"),
        (["extend", "study", "1", "--task", "rating"], "has no rating task"),
        (["reword", "study", "instructions", "zebra", "horse"], "is there 0 times"),
        (["set", "study", "rewad", "1"], 'Did you mean "reward"'),
        (["set", "study", "reward", "much"], "reward: must be a valid number"),
        (["set", "study", "quotas.1.a", "1"], "the number of a screening question"),
        (["set", "study", "exclude", '["too_fast"]'], "quality rules are frozen"),
        (["set", "study", "barred_studies", "pilot"], "takes a TOML list"),
        (["invite", "study", " "], "Name 1 is empty"),
        (["anonymise", "study"], 'Close "study" first'),
    ],
)
def test_a_mistake_gets_a_message(words, message):
    opened()
    with pytest.raises(CommandError, match=message):
        study(*words)


def test_an_open_study_is_run_from_the_command_line(tmp_path):
    running = opened(tasks=tasks(classification=2))
    study("set", "study", "codes.completed", "C1DONE")
    study("set", "study", "reward", "1.5")
    study("set", "study", "barred_studies", '["study"]')
    study("set", "study", "barred_studies", "")
    assert "completed\tC1DONE\thttps://app.prolific.com/submissions/complete?cc=C1DONE\n" in study(
        "links", "study"
    )
    (tmp_path / "names.txt").write_text("Zoë\n\nBo\n", encoding="utf-8")
    invited = list(csv.DictReader(StringIO(study("invite", "study", "Al", "--file", tmp_path / "names.txt"))))
    assert [(row["name"], row["state"]) for row in invited] == [
        ("Al", "unused"),
        ("Zoë", "unused"),
        ("Bo", "unused"),
    ]
    Visitor(running, "?" + invited[1]["link"].partition("?")[2]).finish()
    Visitor(running, "?PROLIFIC_PID=p-one").finish()
    study("paid", "study", "p-one")
    paid = [
        (r["outside_id"], r["code"], r["reward"], bool(r["paid_at"]))
        for r in csv.DictReader(StringIO(study("payments", "study")))
    ]
    assert paid == [("Zoë", "C1DONE", "1.5", False), ("p-one", "C1DONE", "1.5", True)]
    study("extend", "study", 1, "--reason", "More power")
    study("reword", "study", "instructions", "You will", "You shall")
    study("exclude", "study", "p-one", "--items", 1, "--reason", "Asked by p-one")
    study("withdraw", "study", "Zoë")
    assert "3 seats, 3 free, 0 counted, 0 working, 0 idle, 0 extra, 1 excluded, 1 withdrawn" in study(
        "status", "study"
    )
    study("erase", "study", "Zoë")
    study("close", "study")
    study("anonymise", "study")
    assert "p-one" not in study("payments", "study")
    assert [(row["action"], row["target"], row["reason"]) for row in rows(running, "changes")][4:] == [
        ("add_seats", "classification", "More power"),
        ("reword", "classification instructions", ""),
        ("exclude_item", "1", "Asked by s002"),
        ("exclude_subject", "s002", "Asked by s002"),
        ("withdraw", "s001", ""),
        ("erase", "s001", ""),
        ("anonymise", "", ""),
    ]
