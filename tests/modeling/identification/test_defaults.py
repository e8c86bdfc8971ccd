"""What `identify` does by default with unequal classes, copied texts, other column names and its inputs."""

import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from sklearn.metrics import balanced_accuracy_score

from modeling.classifiers.analysis.statistics import (
    accuracy_and_f1,
    balanced_accuracy,
    balanced_paired_test,
    paired_test,
)
from modeling.classifiers.analysis.tables import TABLES
from modeling.classifiers.data.texts import Fold, LabelledText
from modeling.classifiers.methods.registry import METHODS
from modeling.classifiers.runs.parts import PartInputs, evaluate_part, read_fold
from modeling.identification.classifiers import train_classifier, write_folder
from modeling.identification.results import results_of
from modeling.identification.runs import add_run
from modeling.models import Experiment, Run
from tests.labelled import labelled_texts, write_labelled
from tests.modeling.classifiers.test_copies import copied_corpus, passage
from tests.modeling.classifiers.test_shards import identify
from tests.modeling.experiments import finished, stored, work
from workspace.core.errors import InputError

pytestmark = pytest.mark.django_db
UNEQUAL = {"alto": 200, "basso": 20}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(path, *words, method="bow-svm"):
    return json.loads(identify("run", path, "--method", method, "--out", "out", "--format", "json", *words))


def recalls(result):
    found = result["predictions"]
    return [np.mean([one["predicted"] == c for one in found if one["label"] == c]) for c in result["classes"]]


def ten_to_one(fondness):
    texts = labelled_texts({"alto": 260, "basso": 80}, fondness=fondness)
    return [replace(text, split="test" if 200 < int(text.id) <= 320 else "train") for text in texts]


@pytest.mark.parametrize("method", ["bow-svm", "ngram-svm", "lstm", "generative", "bert"])
def test_every_method_finds_the_small_class_of_ten_to_one(method, tmp_path, tiny_model, tiny_encoder):
    given = {
        "lstm": ["--width", 24, "--epochs", 4, "--learning-rate", 0.02, "--batch-size", 4],
        "generative": ["--model", tiny_model, "--epochs", 4, "--learning-rate", 0.002],
        "bert": ["--model", tiny_encoder, "--epochs", 4, "--learning-rate", 0.002],
    }.get(method, [])
    path = write_labelled(tmp_path / "e.csv", ten_to_one(0.5 if method == "bert" else 0.3))
    assert min(recalls(run(path, *given, "--precision", "fp32", method=method))) > 0.6


def test_an_svm_copes_with_a_class_of_one_training_text(tmp_path):
    texts = labelled_texts({"alto": 30, "basso": 30, "medio": 2})
    texts = [replace(text, split=["test", "train"][int(text.id) % 2]) for text in texts]
    assert min(recalls(run(write_labelled(tmp_path / "e.csv", texts)))[:2]) > 0.9


@pytest.mark.parametrize(
    ("texts", "words", "expected"),
    [
        ((110, 110), (50, 85), [{}, {}]),  # as many texts of each class, as in the paper
        ((20, 20), (10, 100), [{"balance": True}, {}]),
        ((200, 20), (10, 100), [{}, {"class_weights": True}]),
        ((130, 100), (50, 50), [{"balance": True}, {"class_weights": True}]),
    ],
)
def test_language_models_are_evened_in_words_and_other_methods_in_texts(texts, words, expected):
    corpus = [
        LabelledText(f"{label}{n}", label, "word " * size)
        for label, count, size in zip("ab", texts, words, strict=True)
        for n in range(count)
    ]
    found = [METHODS[name].balancing({}, corpus) for name in ("generative", "bert", "lstm", "bow-svm")]
    assert found == expected * 2
    assert [kind.balancing({"balance": False}, corpus) for kind in METHODS.values()] == [{}] * len(METHODS)


def test_a_stored_run_that_did_not_balance_stays_so_and_is_not_reused_by_default():
    experiment = stored(labelled_texts(UNEQUAL, fondness=0.3))
    old = finished(experiment, "ngram-svm", balance=False)
    Run.objects.update(request=old.request | {"given": {}}, settings={"balance": False, "cost": 1.0})
    assert old not in add_run(experiment, "ensemble", None, {}).trained
    new = add_run(experiment, "ngram-svm", None, {})
    assert (new.name, new.settled.class_weights) == ("ngram-svm-2", True)
    assert add_run(experiment, "ngram-svm", None, {}) == new
    assert results_of(experiment).outcomes[0].settings == {"balance": False, "cost": 1.0}


def test_the_dev_part_chooses_by_balanced_accuracy_but_a_stored_part_as_it_did(tmp_path):
    texts = labelled_texts({"alto": 4, "basso": 4})
    task = PartInputs(METHODS["bow-svm"](), Fold(texts, texts, texts), "", 0)
    (path := tmp_path / "part.npz").write_bytes(evaluate_part(task, lambda *_: None)[0])
    said = {1: [0] * 10, 2: [0] * 6 + [1] * 4}
    arrays = {f"{part}_{n}": np.eye(2)[said[n]] for part in ("dev", "test") for n in said} | {
        "epochs": [1, 2]
    }
    for before, epoch in ((dict(np.load(path)), 2), ({}, 1)):
        np.savez(path, **before | arrays)
        assert read_fold([path], np.array([0] * 9 + [1]), with_tokens=False)[0] == epoch


def test_the_tables_give_balanced_accuracy():
    experiment = stored(labelled_texts(UNEQUAL, fondness=0.3))
    finished(experiment, "bow-svm")
    results = results_of(experiment)
    [one] = results.comparisons
    expected = 100 * balanced_accuracy_score(one.truth, one.predicted["BoW SVM"])
    majority, svm = TABLES["accuracy"](results).rows
    assert (majority[4], majority[10], svm[10]) == (90.9, 50, pytest.approx(expected, abs=0.051))
    [row] = TABLES["differences"](results).rows
    assert abs(row[8]) == pytest.approx(expected - 50, abs=0.051)


def test_a_perfect_balanced_accuracy_is_as_unsure_as_its_small_class():
    truth, authors = np.repeat([0, 1], [100, 4]), np.arange(104)
    assert balanced_accuracy(truth, truth, authors).low < 0.8 < accuracy_and_f1(truth, truth, authors)[0].low


def test_the_balanced_test_weighs_the_small_class_and_is_the_exact_one_for_equal_classes():
    truth, authors = np.repeat([0, 1], [100, 10]), np.arange(110)
    fair, majority = authors >= 10, truth == 0
    difference, p = balanced_paired_test(fair, majority, truth, authors)
    assert (difference.value, paired_test(fair, majority, authors)[1]) == (pytest.approx(0.45), 1)
    assert p == pytest.approx(2 / 2**10, abs=0.0015)
    first, second = authors % 3 > 0, authors % 4 == 0
    assert (
        balanced_paired_test(first, second, authors % 2, authors)[1] == paired_test(first, second, authors)[1]
    )


def test_the_interval_of_six_authors_covers_the_truth():
    rng, authors, truth = np.random.default_rng(0), np.arange(6).repeat(30), np.zeros(180, int)
    wrong = [1 * (rng.random(180) < rng.beta(4, 4, 6)[authors]) for _ in range(100)]
    found = [accuracy_and_f1(truth, one, authors)[0] for one in wrong]
    assert sum(one.low <= 0.5 <= one.high for one in found) >= 90


def test_random_labels_on_copied_texts_score_at_chance_and_copies_do_not_narrow_the_interval(tmp_path):
    texts = [replace(t, label=Random(t.id.split("-")[0]).choice("ab")) for t in copied_corpus(100)]
    result = run(write_labelled(tmp_path / "e.csv", texts))
    low, high = result["accuracy_interval"]
    assert result["accuracy"] == pytest.approx(0.5, abs=0.13) and high - low > 0.15
    identify("import", "out")
    assert TABLES["accuracy"](results_of(Experiment.objects.get())).rows[1][5] == round(100 * low, 1)


def test_a_plan_that_parted_copies_goes_on_with_its_own_folds(tmp_path):
    path = write_labelled(tmp_path / "e.csv", copied_corpus())
    run(path, "--folds", 2)
    plan = json.loads((tmp_path / "out/plan.json").read_text())
    for place, text in enumerate(plan["experiment"]["texts"]):
        del text["copy_set"]
        text["fold"] = 1 + place % 2
    del plan["experiment"]["protocol"]["exact_copies"], plan["settings"]["bow-svm"]["class_weights"]
    (tmp_path / "out/plan.json").write_text(json.dumps(plan))
    for part in tmp_path.glob("out/parts/*"):
        part.unlink()
    assert [one["fold"] for one in run(path, "--folds", 2)["predictions"]] == [1, 2] * 80
    write_labelled(path, copied_corpus(39))
    with pytest.raises(CommandError, match="other texts"):
        run(path, "--folds", 2)


def essays(header="Essay,author,text", more=""):
    return f"{header}\n" + "".join(f"{passage(n, 9)},{'ab'[n % 2]},x\n" for n in range(12)) + more


def test_columns_may_have_other_names_also_beside_a_test_corpus_with_ours(tmp_path):
    (tmp_path / "e.csv").write_text(essays())
    (tmp_path / "t.csv").write_text("text,label\nw1 w2,a\n")
    named = ["--columns", "text=essay", "label=author"]
    found = run("e.csv", *named)["predictions"]
    assert [(one["label"], one["author"]) for one in found] == [("a", ""), ("b", "")] * 6
    assert len(run("e.csv", *named, "--test", "t.csv", "--out", "other")["predictions"]) == 1


@pytest.mark.parametrize(
    ("named", "message"),
    [
        (["essay"], "must read OURS=YOURS"),
        (["essay=text"], '"essay" is unknown. Use one of: text, label'),
        (["text=a", "text=b"], "named twice"),
        (["text="], "needs the name of a column"),
        (["label=author", "prompt=topic"], 'no column "topic"'),
    ],
)
def test_a_wrong_name_of_a_column_is_refused(named, message, tmp_path):
    (tmp_path / "e.csv").write_text(essays())
    with pytest.raises(CommandError, match=message):
        run("e.csv", "--columns", *named)


def test_a_faulty_row_is_refused_only_if_it_is_selected(tmp_path):
    (tmp_path / "e.csv").write_text(essays("text,label,note", "unlabelled,,x\n,c,x\n"))
    result = run("e.csv", "--classes", "a", "b")
    assert len(result["predictions"]) == 12 and result["warnings"][0].startswith("Left out 2 texts")
    with pytest.raises(CommandError, match="line 14: the label is empty"):
        run("e.csv")
    with pytest.raises(CommandError, match="line 15: the text is empty"):
        run("e.csv", "--classes", "a", "b", "--rename", "c=a")


def test_the_admin_takes_columns_and_passes_over_rows_that_are_not_selected(admin_client):
    file = SimpleUploadedFile("e.csv", essays(more="unlabelled,,x\n").encode())
    form = {"file": file, "columns": "text=essay\r\nlabel=author", "classes": "a\r\nb"}
    admin_client.post("/admin/modeling/experiment/add/", form)
    assert Experiment.objects.get().texts.count() == 12


def test_no_output_replaces_the_texts_the_model_or_the_shards(tmp_path):
    path = write_labelled(tmp_path / "e.csv")
    (tmp_path / "model").mkdir()
    (tmp_path / "model/config.json").write_text("{}")
    for _ in range(2):
        identify("run", path, "--method", "bow-svm", "--out", "out", "--output", "out/result.md")
    for name in ("e.csv", "out/plan.json", "model/config.json"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(CommandError, match="input"):
            run(path, "--model", "model", "--output", name)
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(CommandError, match="input"):
        identify("merge", "out", "--output", "out/plan.json")


def test_a_classifier_appears_whole_or_not_at_all_and_labels_a_named_column(tmp_path):
    trained = finished(stored(), "bow-svm")
    train_classifier(trained)
    work()
    write_folder(trained, tmp_path / "saved")
    (tmp_path / "new.csv").write_text(f"name,essay\nfirst,{labelled_texts()[0].text}\n", encoding="utf-8")
    assert "first,alto," in identify("label", "saved", "new.csv", "--columns", "text=essay", "id=name")
    default_storage.delete(trained.parts.get(fold=0).files[-1])
    with pytest.raises(InputError):
        write_folder(trained, tmp_path / "broken")
    assert not (tmp_path / "broken").exists()
