"""Each method on a fold, without Django."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from modeling.classifiers.analysis.evidence import Evidence
from modeling.classifiers.data.texts import Fold, LabelledText, classes_of, fold_of, word_count
from modeling.classifiers.methods.registry import METHODS
from modeling.classifiers.methods.scores import side_by_side
from modeling.classifiers.runs import cost
from modeling.classifiers.runs.cost import Pace, estimate_cost
from modeling.classifiers.runs.parts import PartInputs, evaluate_part, labels_of_parts, read_fold, save_part
from tests.labelled import labelled_texts
from tests.modeling.memory import memory_for
from workspace.core.errors import InputError


def split(texts):
    return fold_of([replace(text, fold=1 if text.split == "test" else None) for text in texts], 1)


FOLD = split(labelled_texts(splits=("train", "train", "test")))


@pytest.fixture
def method_of(tiny_model, tiny_encoder):
    usual = {
        "generative": {"model": str(tiny_model), "learning_rate": 2e-3, "epochs": 6},
        "frozen": {"model": str(tiny_model)},
        "bert": {"model": str(tiny_encoder), "learning_rate": 2e-3, "epochs": 30, "batch_size": 6},
        "lstm": {"width": 24, "epochs": 4, "learning_rate": 0.02, "batch_size": 4},
    }

    def make(name, **given):
        exact = {"precision": "fp32"} if name in usual and name != "frozen" else {}
        kind = METHODS["generative" if name == "frozen" else name]
        return kind.settle("fast", usual.get(name, {}) | exact | given, FOLD.train)

    return make


def quietly(*_):
    pass


def evaluated(method, fold=FOLD):
    classes = classes_of(fold.train)
    labels = labels_of_parts(method, classes)
    files = [BytesIO(evaluate_part(PartInputs(method, fold, label, 0), quietly)[0]) for label in labels]
    return read_fold(files, np.searchsorted(classes, [text.label for text in fold.dev]), with_tokens=True)


def accuracy(scores, fold=FOLD):
    return np.mean(np.array(classes_of(fold.train))[scores.winners] == [text.label for text in fold.test])


@pytest.mark.parametrize(
    ("name", "given"),
    [
        *((name, {}) for name in METHODS),
        ("frozen", {}),
        ("bow-svm", {"class_weights": True}),
        ("generative", {"lora": True, "learning_rate": 0.02, "epochs": 20}),
    ],
)
def test_a_method_learns_ignores_other_test_texts_and_scores_alike_once_saved(
    name, given, method_of, tmp_path
):
    method = method_of(name, **given)
    _, scores = evaluated(method)
    assert accuracy(scores) > 0.9

    intruder = LabelledText("x", "alto", "parole mai viste " * 200)
    _, beside = evaluated(method, Fold(FOLD.train, [], [FOLD.test[0], intruder]))
    np.testing.assert_allclose(beside.values[0], scores.values[0], atol=1e-4)

    loaded = []
    for place, label in enumerate(labels_of_parts(method, classes_of(FOLD.train))):
        (folder := tmp_path / str(place)).mkdir()
        save_part(PartInputs(method, FOLD, label, 0), quietly, method.passes, folder)
        loaded.append(method.load_model(folder).score([text.text for text in FOLD.test], quietly))
    np.testing.assert_allclose(side_by_side(loaded).values, scores.values, atol=1e-4)
    assert {path.suffix for path in tmp_path.glob("*/*")} <= {".json", ".safetensors", ".npz"}


def test_a_saved_class_model_gives_transformers_the_loss_that_we_report(method_of, tmp_path):
    method, text = method_of("generative", precision="bf16"), "il caffè così bello"
    save_part(PartInputs(method, FOLD, "basso", 0), quietly, method.epochs, tmp_path)
    ids = torch.tensor([AutoTokenizer.from_pretrained(tmp_path)("<|endoftext|>" + text)["input_ids"]])
    expected = AutoModelForCausalLM.from_pretrained(tmp_path)(ids, labels=ids).loss.item()
    _, scores = evaluated(method, Fold(FOLD.train, [], [LabelledText("1", "alto", text)]))
    assert -scores.values[0, 1] == pytest.approx(expected, 1e-5)


def test_adapters_are_at_most_two_percent_of_the_model(method_of, tiny_model):
    method = method_of("generative", lora=True)
    whole = (tiny_model / "model.safetensors").stat().st_size
    assert 0 < method.new_model(FOLD.train, 0).stored_bytes <= 0.02 * whole
    with pytest.raises(InputError, match=r"over 2% of this model. Its highest rank is 1"):
        method_of("generative", lora_rank=8)


def test_balancing_rescues_the_small_class_of_a_ten_to_one_corpus(method_of):
    train = labelled_texts({"alto": 200, "basso": 20}, fondness=0.3)
    fold = Fold(train, [], labelled_texts({"basso": 60, "alto": 60}, fondness=0.3))

    def recalls(**given):
        right = evaluated(method_of("lstm", **given), fold)[1].winners == [1] * 60 + [0] * 60
        return right[:60].mean(), right[60:].mean()

    assert recalls()[0] < 0.2
    assert min(recalls(balance=True)) > 0.6


def test_the_dev_part_chooses_one_epoch_for_all_classes_and_the_test_part_has_no_say():
    def part(dev, test):
        content = BytesIO()
        arrays = {f"dev_{n}": np.array(dev[n - 1])[:, None] for n in (1, 2, 3)}
        np.savez(content, epochs=[1, 2, 3], **arrays, **{f"test_{n}": [[test * n]] for n in (1, 2, 3)})
        return BytesIO(content.getvalue())

    files = [part([[0, 0], [1, 0], [5, 0]], 1.0), part([[1, 1], [0, 1], [0, 5]], 10.0)]
    epoch, scores = read_fold(files, np.array([0, 1]), with_tokens=False)
    assert (epoch, scores.values.tolist()) == (2, [[2.0, 20.0]])


def test_scoring_between_epochs_leaves_training_as_it_was(method_of):
    method = method_of("lstm", epochs=2)
    with_dev = Fold(FOLD.train, FOLD.test[:2], FOLD.test)
    found = [
        np.load(BytesIO(evaluate_part(PartInputs(method, f, "alto", 0), quietly)[0]))
        for f in (FOLD, with_dev)
    ]
    assert (found[0]["epochs"].tolist(), found[1]["epochs"].tolist()) == ([2], [1, 2])
    np.testing.assert_array_equal(found[0]["test_2"], found[1]["test_2"])


def test_the_papers_presets():
    paper = {name: method(**method.preset("paper", {})).model_dump() for name, method in METHODS.items()}
    wanted = {
        "generative": {"model": "openai-community/gpt2-medium", "epochs": 3, "learning_rate": 1.5e-4}
        | {"block_size": 512, "batch_size": 16, "dropout": True, "freeze_embeddings": False},
        "bert": {"model": "google-bert/bert-base-uncased", "epochs": 12, "batch_size": 12},
        "lstm": {"layers": 2, "width": 650, "epochs": 25},
    }
    assert {name: {key: paper[name][key] for key in wanted[name]} for name in wanted} == wanted


def test_defaults_suit_the_model_and_the_corpus_and_a_given_setting_is_never_changed(tiny_model):
    generative, given = METHODS["generative"], {"model": str(tiny_model), "fine_tune": True}
    settled = generative.settle(None, given, FOLD.train)
    assert (settled.block_size, settled.batch_size) == (96, 1) and settled.precision != "auto"
    with pytest.raises(InputError, match="reads at most 96 tokens"):
        generative.settle(None, given | {"block_size": 97}, FOLD.train)


def test_a_model_of_the_wrong_kind_is_refused(method_of, tiny_model, tiny_encoder):
    with pytest.raises(InputError, match="not a causal language model"):
        method_of("generative", model=str(tiny_encoder))
    with pytest.raises(InputError, match="not a BERT-like encoder"):
        method_of("bert", model=str(tiny_model)).new_model(FOLD.train, 0)


def test_a_cost_that_is_paid_once_is_not_counted_for_every_word(monkeypatch):
    clock = [0.0]

    def work(texts):
        clock[0] += 30 + 0.01 * word_count(texts)

    monkeypatch.setattr(cost, "perf_counter", lambda: clock[0])
    assert cost._timed(work, FOLD.train) == pytest.approx((30, 0.01))


def test_an_estimate_counts_every_class_and_keeps_models_only_for_the_classifier(method_of):
    texts = [LabelledText(str(n), "ab"[n % 2], "word " * 10, fold=1 + n // 4) for n in range(8)]
    pace, method = Pace("cpu", 100, 1, 0.5, 2, 10**6), method_of("generative", epochs=2)
    folds, classifier = (estimate_cost(method, pace, texts, numbers, 0) for numbers in ([1, 2], [0]))
    assert (folds.jobs, folds.seconds) == (4, 2 * (2 * 40 + 2 * (100 + 40 * 0.5)))
    assert folds.bytes < 10**4 and classifier.bytes == 2 * 10**6


@pytest.mark.parametrize("name", ["generative", "frozen"])
def test_pieces_spell_the_text_and_the_decisive_ones_decided_it(name, method_of):
    text = LabelledText("1", "medio", "<|endoftext|> il  caffè 🙂\ncerca un mare, così")
    _, scores = evaluated(method_of(name), Fold(FOLD.train, [], [FOLD.test[0], text]))
    evidence = Evidence(text, classes_of(FOLD.train), *scores.tokens.of_text(1))
    pieces = evidence.pieces
    assert "".join(piece.text for piece in pieces) == text.text and "🙂" in [p.text for p in pieces]
    np.testing.assert_allclose(evidence.means, -scores.values[1])
    rest, decisive = (sorted(p.lead for p in pieces if p.decisive == kind) for kind in (False, True))
    assert sum(rest) <= 0 < sum(rest) + decisive[0] and rest[-1] <= decisive[0]


def test_a_saved_encoder_keeps_the_bias_that_makes_it_fair(method_of, tmp_path):
    method = method_of("bert", class_weights=True, epochs=2)
    save_part(PartInputs(method, FOLD, "", 0), quietly, method.passes, tmp_path)
    model = method.load_model(tmp_path)
    assert any(model.network.config.class_bias)
    loaded = model.score([text.text for text in FOLD.test], quietly)
    np.testing.assert_allclose(loaded.values, evaluated(method)[1].values, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["generative", "frozen", "lstm", "bert"])
def test_a_part_that_runs_out_of_memory_finishes_and_records_its_smaller_passes(name, method_of):
    method = method_of(name) if name == "frozen" else method_of(name, epochs=1)
    inputs = PartInputs(method, FOLD, "alto" * method.per_class, 0)
    with memory_for(rows=1):
        _, provenance = evaluate_part(inputs, quietly)
    assert provenance.keys() - evaluate_part(inputs, quietly)[1].keys() == {"tokens in a pass"}


def test_an_lstm_is_saved_and_loaded_with_its_weights_in_one_buffer_as_on_cuda(method_of, tmp_path):
    saved, loaded = (method_of("lstm").new_model(FOLD.train, seed) for seed in (0, 1))
    for model in (saved, loaded):
        weights = list(model.network.body.lstm.parameters())
        torch.nn.utils.vector_to_parameters(torch.nn.utils.parameters_to_vector(weights), weights)
    saved.save(tmp_path)
    loaded.load(tmp_path)
    assert all(map(torch.equal, saved.network.parameters(), loaded.network.parameters()))
