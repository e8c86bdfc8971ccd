"""A run that is dealt to shards, merged and imported."""

import json
import shutil
from io import StringIO
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from modeling.classifiers.analysis.predictions import run_as_json
from modeling.identification.classifiers import classifier_of, train_classifier
from modeling.identification.results import results_of
from modeling.models import Experiment, Part, Run
from tests.labelled import labelled_texts, write_labelled
from tests.modeling.experiments import finished, stored, work
from tests.teams import client_of, member
from workspace.admin.pages_admin import admin_url

pytestmark = pytest.mark.django_db
TEXTS = labelled_texts({"alto": 12, "basso": 12, "medio": 12})
IMPORT = "/admin/modeling/experiment/import/"


def identify(*words):
    output = StringIO()
    call_command("identify", *map(str, words), stdout=output, stderr=StringIO())
    return output.getvalue()


def upload(path):
    return SimpleUploadedFile(path.name, path.read_bytes())


def zipped(folder):
    """As a user would, with the folder itself on top."""
    shutil.make_archive(folder, "zip", folder.parent, folder.name)
    return upload(folder.with_suffix(".zip"))


@pytest.fixture
def shard(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_labelled(tmp_path / "essays.csv", TEXTS)

    def run(which, *words, out="out"):
        return identify(
            *(
                "run",
                "essays.csv",
                "--method",
                "bow-svm",
                "--folds",
                3,
                "--out",
                out,
                "--shard",
                which,
                *words,
            )
        )

    return run


def test_merged_and_imported_shards_equal_a_run_of_jobs(shard, tuning, tmp_path):
    words = ["--method", "ensemble", "--folds", 2, "--model", tuning["model"], "--epochs", 1]
    for number, out in ((3, "one"), (1, "two"), (2, "one")):
        assert shard(f"{number}/3", *words, out=out) == ""
    assert not Experiment.objects.exists()
    merged = identify("merge", "one", "two", "--format", "json", "--zip", "all.zip")
    assert identify("merge", "all.zip", "one", "--format", "json") == merged

    unsharded = finished(stored(TEXTS), "ensemble", model=tuning["model"], epochs=1)
    assert run_as_json(results_of(unsharded.experiment, [unsharded])).decode() == merged
    for _ in range(2):
        assert identify("import", "all.zip") == "essays\tensemble-2\n"
    assert (Run.objects.count(), Part.objects.count()) == (6, 16)
    imported = json.loads(run_as_json(results_of(unsharded.experiment, [Run.objects.last()])))
    assert all(imported[key] == json.loads(merged)[key] for key in ("predictions", "folds", "warnings"))
    tokens = [
        identify("tokens", "essays", "--text", 1, "--run", run) for run in ("generative", "generative-2")
    ]
    assert tokens[0] == tokens[1]

    page = client_of(member(own="researcher")).post(IMPORT, {"shards": upload(tmp_path / "all.zip")})
    assert "Only a superuser can name a folder" in page.text and Experiment.objects.count() == 1


def test_one_shard_is_a_whole_run_and_a_finished_shard_does_nothing_again(shard, tmp_path):
    printed = shard("1/1", "--only-folds", 2, "--format", "json")
    assert {one["fold"] for one in json.loads(printed)["predictions"]} == {2}
    [part] = (tmp_path / "out" / "parts").iterdir()
    before = part.stat()
    assert shard("1/1", "--only-folds", 2, "--format", "json") == printed
    assert (part.stat().st_ino, part.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_the_admin_imports_zipped_folders_and_goes_on_from_them(shard, admin_client, tmp_path):
    for number in (1, 2):
        shard(f"{number}/2", "--only-folds", 1, 3, "--name", "mine", out=f"node-{number}")
    assert IMPORT in admin_client.get("/admin/modeling/experiment/").text
    page = admin_client.post(IMPORT, {"shards": zipped(tmp_path / "node-1")})
    assert "name their folders too: 2/2." in page.text and not Experiment.objects.exists()
    both = [zipped(tmp_path / f"node-{number}") for number in (1, 2)]
    assert "Finished folds: 1, 3." in admin_client.post(IMPORT, {"shards": both}, follow=True).text

    run = Run.objects.get(experiment__slug="mine")
    admin_client.post(admin_url(run.experiment, "finish", run.pk))
    train_classifier(run)
    work()
    assert "all 3 folds" in admin_client.get(admin_url(run.experiment, "results")).text
    assert classifier_of(run).label([TEXTS[0].text])[0].label == "alto"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["2/3"], "2 as its number of shards"),
        (["2/2", "--seed", 1], "other texts, folds or seed"),
        (["2/2", "--cost", 2], "other settings or another model"),
        (["2/2", "--method", "ngram-svm"], "the method bow-svm"),
        (["2/2", "--only-folds", 1, 2], "another choice of folds"),
    ],
)
def test_a_shard_of_another_run_is_refused_when_it_starts_and_when_it_is_merged(shard, words, message):
    shard("1/2")
    with pytest.raises(CommandError, match=f"^out holds a run with {message}\\."):
        shard(*words)
    shard(*words, out="other")
    with pytest.raises(
        CommandError, match=f"^out/plan.json is of another run than other/.*has {message}\\.$"
    ):
        identify("merge", "other", "out")


def test_a_part_that_is_missing_foreign_misplaced_or_damaged_is_named(shard, tmp_path):
    shard("1/3")
    for action in ("merge", "import"):
        with pytest.raises(CommandError, match=r"lacks 2 of its 3 parts.* 2/3, 3/3\.$"):
            identify(action, "out")
    shard("2/3", "--cost", 2, out="other")
    first, second = (f"parts/bow-svm-fold-{fold}-part-1.npz" for fold in (1, 2))
    own = (tmp_path / "out" / first).read_bytes()
    for content, fault in [
        ((tmp_path / "other" / second).read_bytes(), "belongs to another run"),
        (own, "belongs to another part"),
        (own[:-30], "is damaged"),
        (own[:250] + bytes(9) + own[259:], "is damaged"),
    ]:
        (tmp_path / "out" / second).write_bytes(content)
        for act in (lambda: identify("merge", "out"), lambda: shard("2/3")):
            with pytest.raises(CommandError, match=f"^out/{second} {fault}. Delete it, and run shard 2/3"):
                act()
    assert not Experiment.objects.exists()


def test_a_plan_that_is_newer_changed_or_absent_is_refused(shard, tmp_path):
    shard("1/1")
    plan = json.loads((tmp_path / "out" / "plan.json").read_text())
    relabelled = plan["experiment"] | {"texts": [t | {"label": "a"} for t in plan["experiment"]["texts"]]}
    for changed, message in [
        (plan | {"format": 2}, "written by a newer evalplatform"),
        (plan | {"asked": plan["asked"] | {"method": "magic"}}, "is damaged"),
        (plan | {"asked": plan["asked"] | {"folds": [4]}}, "is damaged"),
        (plan | {"experiment": plan["experiment"] | {"warnings": ["\0"]}}, "is damaged"),
        (plan | {"experiment": relabelled}, "belongs to another run"),
        ([], "is damaged"),
    ]:
        (tmp_path / "out" / "plan.json").write_text(json.dumps(changed))
        with pytest.raises(CommandError, match=message):
            identify("import", "out")
    ZipFile(tmp_path / "empty.zip", "w").close()
    for path, message in [
        ("empty.zip", "no shards"),
        ("essays.csv", "not a whole zip"),
        ("no", "Can't read"),
    ]:
        with pytest.raises(CommandError, match=message):
            identify("merge", path)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--shard", "1/2"], "--shard needs --out"),
        (["--out", "out", "--shard", "0/2"], "with I from 1 to N"),
        (["--out", "out", "--shard", "3/2"], "with I from 1 to N"),
        (["--out", "out", "--shard", "1"], "must read I/N"),
        (["--out", "out", "--save", "saved"], "--save can't be given with --out"),
        (["--out", "out", "--only-folds", 9], "There is no fold 9"),
        (["--out", "out", "--model", "/no/such/model"], "is not a folder"),
        (["--out", "essays.csv", "--method", "bow-svm"], "Can't use essays.csv"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_plan(shard, words, message, tmp_path):
    with pytest.raises(CommandError, match=message):
        identify("run", "essays.csv", *words)
    assert not list(tmp_path.glob("out/*"))
