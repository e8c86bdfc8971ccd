"""A model that was trained here is the base of the generative method."""

import json
import re
import shutil
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from modeling.classifiers.analysis.predictions import run_as_json
from modeling.classifiers.runs.saved import load_classifier
from modeling.identification import classifiers
from modeling.identification.results import results_of
from modeling.identification.runs import add_run, queue_parts
from modeling.models import Experiment, Run, TrainedModel
from modeling.training.lifecycle import delete_model
from tests import factories
from tests.api import Caller
from tests.labelled import labelled_texts, write_labelled
from tests.modeling.experiments import finished, started, stored, work
from tests.modeling.training import tiny
from tests.teams import client_of, experiment_of, member, team
from workspace.admin.pages_admin import admin_url
from workspace.core.errors import InputError

pytestmark = pytest.mark.django_db
TEXTS = labelled_texts({"alto": 6, "basso": 6})
NEW = ["il mare nuovo cerca un ponte", "il treno lento segue un fiume"]
BRIEF = {"steps": 4, "checkpoint_every": 4}


@pytest.fixture
def given(tuning):
    return tuning | {"model": "mine", "epochs": 1}


def identify(*words):
    output = StringIO()
    call_command("identify", *map(str, words), stdout=output, stderr=StringIO())
    return output.getvalue()


@pytest.mark.parametrize("how", ["in full", "lora", "frozen"])
def test_a_classifier_outlives_the_model_that_it_started_from(
    given, how, tmp_path, django_capture_on_commit_callbacks
):
    model = tiny.network("mine", **BRIEF)
    settings = {"model": "mine", "fine_tune": False} if how == "frozen" else given | {"lora": how == "lora"}
    run = finished(stored(TEXTS), "generative", [1], **settings)
    assert (run.settled.model, run.provenance["revision"]) == ("mine", run.request["checksum"])
    assert run.settled.block_size == tiny.TINY["block_size"]
    classifiers.train_classifier(run)
    work()
    before = classifiers.classifier_of(run).label(NEW)
    with django_capture_on_commit_callbacks(execute=True):
        delete_model(model)
    classifiers.write_folder(run, tmp_path / "saved")
    moved = shutil.move(tmp_path / "saved", tmp_path / "moved")
    assert load_classifier(moved).label(NEW) == classifiers.classifier_of(run).label(NEW) == before
    assert (tmp_path / "moved" / "generative-base").is_dir() == (how != "in full")
    queue_parts(run, [2])
    with pytest.raises(AssertionError, match='the model "mine", which has been deleted'):
        work()


def test_shards_carry_the_model_to_a_machine_without_the_database(given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = tiny.network("mine", **BRIEF)
    words = ["run", write_labelled(tmp_path / "essays.csv", TEXTS), "--method", "ensemble", "--folds", 2]
    words += ["--only-folds", 1, "--model", "mine", "--epochs", 1, "--out"]
    identify(*words, "first", "--shard", "1/2")
    call_command("model", "export", "mine", "second/models/mine", stderr=StringIO())
    TrainedModel.objects.update(name="unknown")
    identify(*words, "second", "--shard", "2/2")
    merged = identify("merge", "first", "second", "--format", "json", "--zip", "run.zip")

    TrainedModel.objects.update(name="mine")
    here = finished(stored(TEXTS), "ensemble", [1], model="mine", epochs=1)
    assert run_as_json(results_of(here.experiment, [here])).decode() == merged
    assert json.loads(merged)["settings"]["generative"]["model"] == model.name

    # Another team may import the scores, but can't train from the model.
    upload = SimpleUploadedFile("run.zip", (tmp_path / "run.zip").read_bytes())
    client_of(member(own="researcher")).post("/admin/modeling/experiment/import/", {"shards": upload})
    classifiers.train_classifier(Run.objects.get(experiment__team=team("own"), method="generative"))
    with pytest.raises(AssertionError, match="deleted or was trained elsewhere"):
        work()

    (tmp_path / "second/models/mine/config.json").write_text("{}")
    with pytest.raises(CommandError, match='is not the model "mine" that is stored here'):
        identify(*words, "second", "--shard", "2/2")


def test_a_model_that_is_trained_anew_under_the_same_name_is_another_base(given):
    model, experiment = tiny.network("mine", **BRIEF), stored(TEXTS)
    first = add_run(experiment, "generative", None, given)
    assert add_run(experiment, "generative", None, given) == first
    delete_model(model)
    tiny.network("mine", [(factories.corpus("other", [text.text for text in TEXTS] * 30), "")], **BRIEF)
    with pytest.raises(AssertionError, match='"mine" has changed since this run was asked for'):
        work()
    second = started(experiment, "generative", **given)
    work(most=1)
    page = client_of(User.objects.create_superuser("root")).get(admin_url(experiment, "run", second.pk))
    assert second != first and re.search(r"was trained on [89]\d% of the test texts", page.text)


def test_a_chain_an_unfinished_model_and_a_model_for_bert_are_refused(tmp_path):
    corpus, essays = factories.corpus(), write_labelled(tmp_path / "essays.csv", TEXTS)
    tiny.chain("chain", [(corpus, "")]), tiny.started("unfinished", [(corpus, "")])
    call_command("model", "export", "chain", str(tmp_path / "folder"), stderr=StringIO())
    for method, name, message in [
        ("generative", "chain", "is a Markov chain"),
        ("ensemble", tmp_path / "folder", "is a Markov chain"),
        ("generative", "unfinished", "is not finished"),
        ("bert", "unfinished", "BERT needs an encoder"),
    ]:
        for where in ([], ["--out", tmp_path / "out"]):
            with pytest.raises(CommandError, match=message):
                identify("run", essays, "--folds", 2, "--method", method, "--model", name, *where)
    assert not Experiment.objects.exists() and not (tmp_path / "out").exists()


def test_only_the_models_own_team_may_start_from_it():
    model, experiment = tiny.network("mine", **BRIEF), experiment_of(team("own"))
    user = member(own="researcher")
    client, caller, before = client_of(user), Caller(user), experiment.runs.count()

    def ask(name):
        page = client.post(admin_url(experiment, "method", "generative"), {"model": name})
        body = {"method": "ensemble", "settings": {"model": name}}
        return page, caller.post(f"experiments/{experiment}/runs", body)

    for name in ("mine", "nobodys"):
        assert ["Name one of your team" in reply.text for reply in ask(name)] == [True, True]
    with pytest.raises(InputError, match="belongs to another team"):
        add_run(experiment, "generative", None, {"model": "mine"})
    assert experiment.runs.count() == before
    TrainedModel.objects.filter(pk=model.pk).update(team=team("own"))
    assert [reply.status_code for reply in ask("mine")] == [302, 201]
    assert experiment.runs.get(method="generative").request["checksum"]
