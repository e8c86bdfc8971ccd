import json
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db.models import F

from modeling.classifiers.analysis.tables import TABLES
from modeling.classifiers.runs.saved import load_classifier
from modeling.identification import baseline, classifiers, runs
from modeling.identification.cost import estimate_in_words
from modeling.identification.progress import progress_of
from modeling.identification.results import evidence_of, results_of
from modeling.models import Part, Run
from tests.labelled import labelled_texts
from tests.modeling.experiments import finished, started, stored, work
from worker.attempts import claim
from worker.execution import execute
from worker.models import Job
from workspace.core.errors import InputError

pytestmark = pytest.mark.django_db
NEW = ["il mare nuovo cerca un ponte e la città guarda un mare", "il treno lento segue un fiume e un lunedì"]


def scores_of(run):
    [outcome] = results_of(run.experiment, [Run.objects.get(pk=run.pk)]).outcomes
    return np.vstack([fold.scores.values for fold in outcome.folds.values()])


def test_the_same_texts_in_another_order_are_the_same_experiment():
    first = stored()
    assert stored(labelled_texts()[::-1]) == first
    assert [stored(folds=2, seed=1).slug, stored(folds=3).slug] == ["essays-2", "essays-3"]


def test_there_is_a_job_per_fold_and_class_and_no_model_is_kept(tuning):
    run = finished(stored(), "generative", **tuning)
    parts = list(run.parts.all())
    assert [part.job.title for part in parts] == [
        f"essays: Generative, fold {fold}, {label}" for fold in (1, 2) for label in ("alto", "basso", "medio")
    ]
    assert {key.rpartition("/")[2] for part in parts for key in part.files} == {"scores.npz"}


def test_a_resumed_experiment_equals_an_unbroken_one(tuning):
    experiment = stored()
    unbroken = finished(experiment, "generative", **tuning)
    broken = started(experiment, "generative", again=True, **tuning)
    work(most=3)
    cut_off = claim(Job.objects.filter(state="queued").earliest("pk").pk)
    runs.stop_run(broken)
    execute(cut_off)
    assert (progress_of(Run.objects.get(pk=broken.pk)).state, runs.finished_folds(broken)) == (
        "cancelled",
        [],
    )

    assert finished(experiment, "generative", **tuning) == broken
    assert [part.job.attempt for part in broken.parts.all()] == [1, 1, 2, 1, 1, 1]
    np.testing.assert_array_equal(scores_of(broken), scores_of(unbroken))


def test_some_folds_can_be_run_now_and_the_rest_later(tuning):
    experiment = stored(folds=3)
    svm, run = finished(experiment, "bow-svm"), finished(experiment, "generative", [2], **tuning)
    assert [row[:3] for row in TABLES["accuracy"](results_of(experiment)).rows] == [
        ["Majority class", "fold 2 of 3", 24],
        ["BoW SVM", "fold 2 of 3", 24],
        ["Generative", "fold 2 of 3", 24],
        ["Majority class", "all 3 folds", 72],
        ["BoW SVM", "all 3 folds", 72],
    ]
    assert estimate_in_words(run, [1, 2, 3]).startswith("Generative: 6 jobs, about")
    baseline.start_all_folds(run)
    work()
    assert (runs.finished_folds(run), run.parts.count(), svm.parts.count()) == ([1, 2, 3], 9, 3)


def test_an_estimate_leaves_out_the_jobs_that_are_done_and_learns_from_them(tuning):
    started(stored(), "generative", **tuning)
    work(most=3)
    Job.objects.update(started_at=F("ended_at") - timedelta(hours=1))
    assert estimate_in_words(Run.objects.get(), [1, 2]).startswith("Generative: 4 jobs, about 4 hours")


def test_the_ensemble_reuses_finished_runs(tuning):
    experiment = stored()
    members = [finished(experiment, "generative", **tuning), finished(experiment, "ngram-svm")]
    jobs, ensemble = Job.objects.count(), finished(experiment, "ensemble")
    assert (ensemble.trained, Job.objects.count()) == (members, jobs)
    standardised = [(s - s.mean(1)[:, None]) / s.std(1)[:, None] for s in map(scores_of, members)]
    np.testing.assert_allclose(scores_of(ensemble), np.mean(standardised, axis=0))
    assert finished(experiment, "ensemble", **tuning | {"epochs": 1}).trained[0].name == "generative-2"


def test_a_model_that_changes_during_a_run_is_refused(tuning, tmp_path):
    folder = shutil.copytree(tuning["model"], tmp_path / "model")
    started(stored(), "generative", **tuning | {"model": str(folder)})
    work(most=2)
    with (folder / "config.json").open("a") as config:
        config.write("\n")
    with pytest.raises(AssertionError, match="has changed since this run began"):
        work()


def test_the_classifier_of_a_split_stops_at_the_epoch_that_the_dev_part_chose(tuning):
    experiment = stored(labelled_texts(splits=("train", "dev", "test")), seed=0)
    run = started(experiment, "lstm", width=24, epochs=12, learning_rate=0.02, batch_size=4)
    work(most=1)
    with pytest.raises(InputError, match="its dev part chooses the number of epochs"):
        classifiers.train_classifier(Run.objects.get())
    work()
    classifiers.train_classifier(Run.objects.get())
    work()
    [chosen] = results_of(experiment).outcomes[0].folds[1].epochs
    assert chosen < 12 and {p.provenance["epochs"] for p in run.parts.filter(fold=0)} == {str(chosen)}
    assert TABLES["accuracy"](results_of(experiment)).notes[-1].endswith(f"chose epoch {chosen}.")


@pytest.mark.slow
def test_a_saved_classifier_labels_without_django_as_it_does_in_a_job(tuning, tmp_path):
    run = finished(stored(), "ensemble", [1], **tuning)
    classifiers.train_classifier(run)
    work()
    labelling = classifiers.start_labelling(run, dict(zip("ab", NEW, strict=True)))
    work()
    labelling.refresh_from_db()
    classifiers.write_folder(run, tmp_path / "saved")
    script = (
        "import json, sys; sys.modules['django'] = None\n"
        "from modeling.classifiers.runs.saved import load_classifier\n"
        "print(json.dumps([vars(one) for one in load_classifier(sys.argv[1]).label(sys.argv[2:])]))"
    )
    alone = json.loads(subprocess.check_output([sys.executable, "-c", script, tmp_path / "saved", *NEW]))
    assert [one["label"] for one in alone] == ["alto", "medio"]
    assert [one["scores"] for one in alone] == [pytest.approx(p["scores"]) for p in labelling.predictions]

    shutil.rmtree(tmp_path / "saved" / "generative-2")
    with pytest.raises(InputError, match="its folder generative-2 is missing"):
        load_classifier(tmp_path / "saved")


def test_deleting_a_run_removes_its_files_but_not_an_ensembles_member(
    tuning, django_capture_on_commit_callbacks
):
    ensemble = finished(stored(), "ensemble", [1], **tuning)
    generative, svm = ensemble.trained
    keys = [part.files[0] for part in Part.objects.order_by("run")]
    with pytest.raises(InputError, match='"generative" is a member of "ensemble"'):
        runs.delete_run(generative)
    with django_capture_on_commit_callbacks(execute=True):
        runs.delete_run(ensemble)
        runs.delete_run(generative)
    assert [default_storage.exists(key) for key in keys] == [False, False, False, True]
    assert runs.finished_folds(svm) == [1]


def test_tables_count_what_was_predicted():
    texts = labelled_texts({"alto": 24, "basso": 16}, fondness=1)
    texts[0] = replace(texts[0], text=texts[-1].text + " e il vento")  # so it is taken for the other class
    results = results_of(finished(stored(texts), "bow-svm").experiment)
    rows = {name: TABLES[name](results).rows for name in TABLES}
    assert [(r[0], r[2], r[3], r[4], r[7]) for r in rows["accuracy"]] == [
        ("Majority class", 40, 20, 60.0, 37.5),
        ("BoW SVM", 40, 20, 97.5, 97.4),
    ]
    assert [row[2:] for row in rows["confusion"]] == [["alto", 23, 1], ["basso", 0, 16]]
    assert [row[2:] for row in rows["class"]] == [
        ["alto", 24, 95.8, 100.0, 97.9],
        ["basso", 16, 100.0, 94.1, 97.0],
    ]
    assert [[row[0], *row[2:]] for row in rows["proficiency"]] == [["low", 20, 95.0], ["high", 20, 100.0]]
    assert [[row[0], *row[2:]] for row in rows["prompt"]][:2] == [["P0", 10, 90.0], ["P1", 10, 100.0]]
    assert sum(row[2] for row in rows["length"]) == 40
    assert rows["differences"][0][:4] == ["BoW SVM", "Majority class", "all 2 folds", 37.5]
    assert [row[0] for row in rows["predictions"] if row[1] != row[2]] == ["1"]


def test_published_figures_stand_beside_ours_only_for_the_papers_setting_and_are_marked():
    results = results_of(finished(stored(folds=5), "bow-svm").experiment)
    assert len(TABLES["accuracy"](results).rows) == 2
    table = TABLES["accuracy"](replace(results, experiment=replace(results.experiment, layout="icle")))
    assert {row[0].endswith("(published)") for row in table.rows[2:]} == {True}
    assert table.rows[-1][:5] == ["Generative (published)", "ICLE 5 folds", None, None, 94.2]
    assert "no other sample of ICLE compares" in table.notes[-1]


def test_a_frozen_model_has_one_job_for_a_fold_and_token_losses_and_is_not_called_the_papers(tuning):
    run = finished(stored(folds=5), "generative", [1], model=tuning["model"], fine_tune=False)
    evidence = evidence_of(run, run.experiment.texts.filter(fold=1).first())
    assert (run.parts.count(), evidence.losses.shape[1]) == (1, 3)
    results = results_of(run.experiment)
    notes = TABLES["accuracy"](replace(results, experiment=replace(results.experiment, layout="icle"))).notes
    assert notes[-1] == "Generative fine-tunes no model, so it is not the published method."
    assert "epochs" not in " ".join(notes)
