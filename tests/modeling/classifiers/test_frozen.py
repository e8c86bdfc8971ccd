"""The generative method with one frozen model, and an adapter for each class."""

import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM

from modeling.classifiers.data import passages
from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.generative import Generative
from modeling.classifiers.methods.networks import class_adapters, frozen
from modeling.classifiers.methods.networks.class_adapters import contexts_of
from modeling.classifiers.methods.networks.class_regression import class_coefficients
from modeling.classifiers.methods.registry import checked_settings
from modeling.lm import scoring
from tests.labelled import labelled_texts
from tests.modeling.lm.hub_models import HEADS, SHAPE, of_architecture, save_network, update_json
from workspace.core.errors import InputError

TEXTS = labelled_texts({"alto": 6, "basso": 6})
TEXT = "il caffè così bello"


def quietly(_):
    pass


def trained(folder, texts=TEXTS):
    method = Generative.settle("fast", {"model": str(folder)}, texts)
    model = method.new_model(texts, 0)
    list(model.train(texts, quietly))
    return method, model


@pytest.mark.parametrize("kind", ["gpt2", "mpt", "mamba", "rwkv"])
def test_a_class_has_the_loss_that_transformers_gives_with_its_adapter(kind, tiny_model, tmp_path):
    folder = tiny_model if kind == "gpt2" else of_architecture(tiny_model, tmp_path, kind)
    _, model = trained(folder)
    ids, network = torch.tensor([model.encode([TEXT])[0].ids]), AutoModelForCausalLM.from_pretrained(folder)
    embeddings, expected = network.get_input_embeddings()(ids[0]), []
    for matrix, biases in zip(model.matrices, model.biases, strict=True):

        def adapt(head, states, _, matrix=matrix, biases=biases):
            return head.forward(states[0] + contexts_of(states[0][0], embeddings) @ matrix.T) + biases

        with network.get_output_embeddings().register_forward_hook(adapt):
            expected.append(network(ids, labels=ids).loss.item())
    assert model.biases.any()
    losses = -model.score([TEXT], quietly).values[0]
    assert losses == pytest.approx(expected, 1e-4)
    assert np.diff(losses) == pytest.approx(np.diff(expected), 0.02)


def test_the_gradient_at_a_hidden_state_is_autograds_however_the_vocabulary_is_cut(monkeypatch):
    monkeypatch.setattr(scoring, "CPU_TILE", 7)
    torch.manual_seed(0)
    head, states, targets = torch.nn.Linear(6, 30), (40 * torch.randn(9, 6)).requires_grad_(), torch.arange(9)
    (-torch.nn.functional.cross_entropy(head(states), targets, reduction="sum")).backward()
    with torch.no_grad():
        expected, log_totals = scoring.expected_embeddings(head)(states)
        torch.testing.assert_close(head.weight[targets] - expected, states.grad, atol=1e-4, rtol=0)
        torch.testing.assert_close(log_totals[:, 0], head(states).logsumexp(1))
        shifts = torch.randn(30)
        torch.testing.assert_close(
            scoring.head_losses(head)(states, targets, shifts),
            torch.nn.functional.cross_entropy(head(states) + shifts, targets, reduction="none"),
        )


def test_adapters_change_the_training_passages_losses_as_the_regression_predicts(
    tiny_model, either_kernel, monkeypatch
):
    """So the gradients, their whitening and the way back from it all agree with the model that is scored."""
    seen = {}

    def recording(kernel, places, *others):
        shares = class_coefficients(kernel, places, *others)
        seen.update(gains=(shares @ kernel).T, places=places)
        return shares

    monkeypatch.setattr(class_adapters, "class_coefficients", recording)
    monkeypatch.setattr(class_adapters, "SLICE_BYTES", 5000)
    monkeypatch.setattr(class_adapters, "STEP", 0.003)
    monkeypatch.setattr(passages, "SHORTEST", 1)
    texts = labelled_texts({"alto": 4, "basso": 3, "medio": 2})
    texts = [LabelledText(text.id, text.label, text.text[: 30 + 5 * n]) for n, text in enumerate(texts)]
    values = trained(tiny_model, texts)[1].score([text.text for text in texts], quietly).values
    gains, predicted = values - values.mean(1, keepdims=True), seen["gains"].numpy()
    assert seen["places"].tolist() == gains.argmax(1).tolist() == [0] * 4 + [1] * 3 + [2] * 2
    np.testing.assert_allclose(gains / gains.std(), predicted / predicted.std(), atol=0.03)


@pytest.mark.parametrize(
    ("sizes", "only_fold"), [((100, 100), None), ((200, 20), None), ((200, 20), 0), ((40, 40), 3)]
)
def test_neither_a_classs_size_nor_its_folds_nor_what_all_classes_share_favours_it(sizes, only_fold):
    torch.manual_seed(0)
    places = torch.arange(2).repeat_interleave(torch.tensor(sizes))
    places = torch.cat([places, torch.arange(2).repeat(500)])
    gradients = torch.randn(len(places), 2000, dtype=torch.float64)
    gradients[:, :2] += torch.tensor([[23.0, 7], [30, 0]])[places]
    known, unseen = gradients.split([sum(sizes), 1000])
    folds = torch.arange(len(known)) % 5 + 1
    if only_fold is not None:  # as for a class with one long text
        folds[sizes[0] :] = only_fold
    shares = class_coefficients(known @ known.T, places[: len(known)], folds, 2)
    is_right = (unseen @ known.T @ shares.T).argmax(1) == places[len(known) :]
    assert is_right.view(-1, 2).double().mean(0).min() > 0.9


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.integers(1, 400)), min_size=1), st.data())
def test_passages_predict_each_token_once_and_mix_no_classes_or_folds(shapes, data):
    size = data.draw(st.integers(20, 300))
    texts = [
        (place, fold, range(1000 * n, 1000 * n + end + 1)) for n, (place, fold, end) in enumerate(shapes)
    ]
    found = passages.passages_of(texts, size)
    assert sorted((p.place, p.fold, n) for p in found for block in p.blocks for n in block[1:]) == sorted(
        (place, fold, n) for place, fold, ids in texts for n in ids[1:]
    )
    assert all(len(block) <= size + 1 for passage in found for block in passage.blocks)
    cells = [(passage.place, passage.fold) for passage in found]
    assert all(p.tokens >= passages.SHORTEST or cells.count((p.place, p.fold)) == 1 for p in found)


def test_every_group_has_every_class_and_no_passage_is_left_out(monkeypatch):
    monkeypatch.setattr(passages, "GROUP_TOKENS", 400)
    found = passages.passages_of([(int(n >= 10), 1, range(n, n + 101)) for n in range(12)], 512)
    groups = [[passage.blocks[0][0] for passage in group] for group in passages.dealt(found)]
    assert groups == [[0, 3, 6, 9, 10], [1, 4, 7, 10], [2, 5, 8, 11]]
    many = passages.passages_of([(n, 0, range(101)) for n in range(12)], 512)
    assert passages.dealt(many) == [many]


def test_training_in_groups_resumes_from_any_step_to_the_same_adapters(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(passages, "GROUP_TOKENS", 400)
    monkeypatch.setattr(passages, "SHORTEST", 20)
    monkeypatch.setattr(frozen, "STEP_TOKENS", 100)
    method, shares = Generative.settle("fast", {"model": str(tiny_model)}, TEXTS), []
    model = method.new_model(TEXTS, 0)

    def save(share):
        model.save_state(tmp_path / str(len(shares)))
        shares.append(share)

    list(model.train(TEXTS, save))
    matrices, biases = model.matrices, model.biases
    assert model._groups_done > 1 and shares == sorted(shares) and shares[-1] == 1
    assert model._groups_done < len(set(shares)) < len(shares)  # it also pauses while it fits
    for step in range(len(shares)):
        model.load_state(tmp_path / str(step))
        list(model.train(TEXTS, (later := []).append))
        assert later[0] >= shares[step]
        assert torch.equal(model.matrices, matrices) and torch.equal(model.biases, biases)


def test_classes_with_the_same_texts_get_the_same_losses(tiny_model):
    texts = [LabelledText(f"{label}{text.id}", label, text.text) for label in "abc" for text in TEXTS[:4]]
    assert np.ptp(trained(tiny_model, texts)[1].score([TEXT], quietly).values) == 0


def test_many_texts_of_one_token_can_be_whitened_despite_rounding():
    torch.manual_seed(0)
    contexts = contexts_of(*(torch.randn(2, 1, 768) * torch.randn(768).mul(2).exp()).expand(2, 150, -1))
    assert class_adapters._context_whitening((contexts.T @ contexts).double() / 150, 768).isfinite().all()


@pytest.mark.parametrize("texts", [["a", "e"], ["il mare", "il mare"]], ids=["one token", "no difference"])
def test_the_least_text_gives_numbers(texts, tiny_model):
    _, model = trained(tiny_model, [LabelledText(str(n), f"class {n}", text) for n, text in enumerate(texts)])
    values = model.score([TEXT], quietly).values
    assert values.shape == (1, 2) and np.ptp(values) < 1


@pytest.mark.parametrize(
    ("preset", "given", "is_frozen"),
    [
        ("fast", {}, True),
        ("fast", {"block_size": 16, "precision": "auto"}, True),
        ("fast", {"fine_tune": True}, False),
        ("fast", {"epochs": 3}, False),
        ("fast", {"lora": True}, False),
        ("paper", {}, False),
        ("paper", {"fine_tune": False}, True),
    ],
)
def test_a_run_is_fine_tuned_if_it_asks_for_that_and_records_only_what_applies(
    preset, given, is_frozen, tiny_model
):
    method = Generative.settle(preset, given | {"model": str(tiny_model)}, TEXTS)
    recorded = method.model_dump()
    assert [method.fine_tune, method.per_class, "epochs" in recorded] == [not is_frozen] * 3
    assert Generative(**recorded).model_dump() == recorded


@pytest.mark.parametrize(("words", "is_fine_tuned"), [((25_000, 25_000), True), ((90_000, 24_999), False)])
def test_on_a_cpu_the_smallest_class_decides_whether_to_fine_tune(
    words, is_fine_tuned, tiny_model, monkeypatch
):
    monkeypatch.setenv("EVALPLATFORM_DEVICE", "cpu")
    texts = [LabelledText(str(n), f"class {n}", "mare " * count) for n, count in enumerate(words)]
    given = {"model": str(tiny_model)}
    assert Generative.settle(None, given, texts).fine_tune == is_fine_tuned
    assert not Generative.settle(None, given | {"fine_tune": False}, texts).fine_tune
    assert not Generative.settle("fast", given, texts).fine_tune


def test_a_frozen_model_takes_no_setting_of_fine_tuning():
    with pytest.raises(InputError, match="Learning rate: this applies only to fine-tuning"):
        checked_settings("generative", {"fine_tune": False, "learning_rate": 0.1})


def test_a_model_that_scales_its_logits_is_fine_tuned_by_default_and_never_frozen(
    tiny_model, tmp_path, capsys
):
    folder = save_network(
        shutil.copytree(tiny_model, tmp_path / "m"), "granite", **SHAPE, **HEADS, logits_scaling=8.0
    )
    assert Generative.settle("fast", {"model": str(folder)}, TEXTS).fine_tune
    assert "so it is fine-tuned" in capsys.readouterr().err
    with pytest.raises(InputError, match="must be fine-tuned"):
        Generative.settle("fast", {"model": str(folder), "fine_tune": False}, TEXTS).new_model(TEXTS, 0)


def test_saved_adapters_are_refused_if_their_base_has_changed(tiny_model, tmp_path):
    method, model = trained(base := shutil.copytree(tiny_model, tmp_path / "base"))
    model.save(tmp_path)
    update_json(base / "config.json", layer_norm_epsilon=0.1)
    with pytest.raises(InputError, match="has changed since these adapters were trained"):
        method.load_model(tmp_path)
