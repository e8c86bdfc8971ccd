"""The generative method with one frozen model, and an adapter for each class."""

import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.generative import Generative
from modeling.classifiers.methods.networks.class_adapters import Moments, contexts_of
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
    for adapter in model.adapters:

        def adapt(_, states, adapter=adapter):
            return states[0] + contexts_of(states[0][0], embeddings) @ adapter.T

        with network.get_output_embeddings().register_forward_pre_hook(adapt):
            expected.append(network(ids, labels=ids).loss.item())
    losses = -model.score([TEXT], quietly).values[0]
    assert losses == pytest.approx(expected, 1e-4)
    assert np.diff(losses) == pytest.approx(np.diff(expected), 0.02)


def test_the_gradient_at_a_hidden_state_is_autograds_however_the_vocabulary_is_cut(monkeypatch):
    monkeypatch.setattr(scoring, "CPU_TILE", 7)
    torch.manual_seed(0)
    head, states, targets = torch.nn.Linear(6, 30), (40 * torch.randn(9, 6)).requires_grad_(), torch.arange(9)
    (-torch.nn.functional.cross_entropy(head(states), targets, reduction="sum")).backward()
    with torch.no_grad():
        torch.testing.assert_close(
            head.weight[targets] - scoring.expected_embeddings(head)(states), states.grad
        )


def made_up_tokens(mean, count):
    """Gradients around a mean, in contexts that say nothing."""
    return torch.tensor(mean) + torch.randn(count, 4), contexts_of(*torch.randn(2, count, 4))


@pytest.mark.parametrize("sizes", [(4000, 4000), (40_000, 4000)])
def test_neither_a_classs_size_nor_what_all_classes_share_favours_it(sizes):
    torch.manual_seed(0)
    means, moments = ([3.0, 0.3, 0, 0], [3.3, 0, 0, 0]), Moments.empty(2, 4, 4)
    for half in (0, 1):
        for place, (mean, size) in enumerate(zip(means, sizes, strict=True)):
            moments.add(half, place, *made_up_tokens(mean, size))
    adapters = moments.adapters()
    for place, mean in enumerate(means):
        gradients, contexts = made_up_tokens(mean, 50_000)
        gains = torch.einsum("tw,cwk,tk->ct", gradients, adapters, contexts).view(2, 50, -1).mean(2)
        assert (gains.argmax(0) == place).float().mean() > 0.9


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
