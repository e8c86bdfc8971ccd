"""Our scoring and training against transformers' own, which work on one text at a time."""

from copy import deepcopy
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM, GPT2Config, GraniteConfig, LlamaConfig, PhiConfig
from transformers.activations import NewGELUActivation

from modeling.lm import objective
from modeling.lm.activations import Gelu
from modeling.lm.device import find_device
from modeling.lm.loop import Loop, Recipe
from modeling.lm.objective import next_token_batch
from modeling.lm.predictor import as_predictor
from modeling.lm.scoring import token_losses
from modeling.text.batches import batches_by_length, blocks_of
from modeling.text.windows import windows
from workspace.core.errors import InputError

SHAPE = {"vocab_size": 2500, "num_hidden_layers": 2, "num_attention_heads": 2, "hidden_size": 32}
SHAPE |= {"bos_token_id": 0, "eos_token_id": 0, "initializer_range": 0.2}
CONFIGS = {
    "gpt2": GPT2Config(**SHAPE),
    "an untied head": LlamaConfig(intermediate_size=64, **SHAPE),
    "a head with a bias": PhiConfig(intermediate_size=64, **SHAPE),
    "a head that scales": GraniteConfig(intermediate_size=64, logits_scaling=4.0, **SHAPE),
}


def new_network(config=CONFIGS["gpt2"]):
    torch.manual_seed(0)
    network = AutoModelForCausalLM.from_config(config).eval()
    if network.lm_head.bias is not None:
        torch.nn.init.normal_(network.lm_head.bias)
    return network.to(find_device())


def rows_of(*lengths):
    """Each ends in id 0, which is the end-of-text id and what scoring pads with."""
    rng = Random(0)
    return [[*(rng.randrange(2500) for _ in range(length - 1)), 0] for length in lengths]


def own_loss(network, ids):
    row = torch.tensor([ids], device=network.device)
    return network(row, labels=row).loss


@pytest.mark.parametrize("kind", CONFIGS)
def test_a_texts_mean_loss_is_transformers_own_whatever_it_is_padded_to(kind, either_kernel):
    network, rows = new_network(CONFIGS[kind]), rows_of(2, 60, 7, 33, 60)
    expected = [own_loss(network, ids).item() for ids in rows]
    predictor = as_predictor(deepcopy(network))
    assert (predictor.head is None) == (kind == "a head that scales")
    assert [losses.mean() for losses in token_losses(predictor, rows, 64, 32)] == pytest.approx(
        expected, 1e-5
    )


def test_a_texts_losses_do_not_depend_on_its_batch():
    predictor, rows = as_predictor(new_network()), rows_of(5, 90, 17, 200, 2)
    together = token_losses(predictor, rows, 64, 32)
    predictor.limit.size = 1
    for ids, losses in zip(rows, together, strict=True):
        np.testing.assert_allclose(token_losses(predictor, [ids], 64, 32)[0], losses, atol=1e-4)


def test_a_long_text_is_read_in_windows_that_leave_its_beginning_as_it_was():
    network, [ids] = new_network(), rows_of(41)

    def plain(start, end):
        logits = network(torch.tensor([ids[start:end]], device=network.device)).logits[0].cpu()
        return torch.nn.functional.cross_entropy(
            logits, torch.tensor(ids[start + 1 : end + 1]), reduction="none"
        )

    expected = torch.cat([plain(0, 16), *(plain(end - 16, end)[-8:] for end in (24, 32, 40))]).detach()
    [losses] = token_losses(as_predictor(deepcopy(network)), [ids], 16, 8)
    np.testing.assert_allclose(losses, expected, atol=1e-4)
    np.testing.assert_allclose(losses[:16], plain(0, 40)[:16].detach(), atol=1e-4)


@given(st.integers(1, 200), st.integers(1, 40), st.data())
def test_windows_count_each_prediction_once_and_with_enough_before_it(predictions, size, data):
    stride = data.draw(st.integers(1, size))
    found = windows(predictions, size, stride)
    assert [n for w in found for n in range(w.end - w.counted, w.end)] == list(range(predictions))
    assert all(w.counted <= w.end - w.start <= size for w in found)
    assert all(w.end - w.counted - w.start >= size - stride for w in found[1:])


@given(st.lists(st.integers(1, 50), max_size=30), st.integers(1, 100))
def test_batches_hold_each_row_once_and_fit_their_room(lengths, room):
    batches = list(batches_by_length(lengths, room))
    assert sorted(place for batch in batches for place in batch) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * max(lengths[place] for place in b) <= room for b in batches)


@given(st.integers(2, 100), st.integers(1, 30))
def test_blocks_predict_every_id_but_the_first_once(length, size):
    assert [n for block in blocks_of(range(length), size) for n in block[1:]] == list(range(1, length))


@pytest.mark.parametrize(("kind", "room"), [*((kind, 1024) for kind in CONFIGS), ("gpt2", 40)])
def test_training_follows_a_plain_loop_however_a_step_is_cut_up(kind, room, either_kernel, monkeypatch):
    monkeypatch.setattr(objective, "CHUNK", 25)
    plain, blocks = new_network(CONFIGS[kind]), rows_of(33, 33, 9, 2)
    predictor = as_predictor(deepcopy(plain))
    predictor.limit.size = room
    loop = Loop(predictor.network, Recipe(4, 1e-3, dropout=False))
    optimiser, tokens = torch.optim.AdamW(plain.parameters(), 1e-3, weight_decay=0), 33 + 33 + 9 + 2 - 4
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / 4)
    for _ in range(4):
        loss = sum(own_loss(plain, ids) * (len(ids) - 1) for ids in blocks) / tokens
        loss.backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        assert loop.step(next_token_batch(predictor, blocks)) == pytest.approx(loss.item(), 1e-4)
    unseen = rows_of(50)[0][::-1]
    assert own_loss(predictor.network, unseen).item() == pytest.approx(own_loss(plain, unseen).item(), 1e-4)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_half_precision_learns_as_fp32_does_and_leaves_the_weights_in_fp32(precision):
    def trained(precision):
        predictor = as_predictor(new_network())
        loop = Loop(predictor.network, Recipe(30, 1e-2, precision, dropout=False))
        losses = [loop.step(next_token_batch(predictor, rows_of(20, 12))) for _ in range(30)]
        return losses, {weight.dtype for weight in predictor.network.parameters()}

    (half, dtypes), (full, _) = trained(precision), trained("fp32")
    assert half[0] == pytest.approx(full[0], 0.01) and half[0] != full[0]
    assert half[-1] < half[0] / 2 and dtypes == {torch.float32}


def test_the_activation_and_its_slope_are_transformers_own():
    x = torch.cat([torch.linspace(-12, 12, 999), torch.tensor([-3000.0, 3000.0])]).requires_grad_()
    ours, theirs = Gelu()(x), NewGELUActivation()(x.double()).float()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(Gelu()(x.detach()), ours, rtol=0, atol=0)
    torch.testing.assert_close(*(torch.autograd.grad(y, x, x.detach().cos()) for y in (ours, theirs)))


def test_a_token_whose_probability_rounds_to_zero_still_has_its_loss():
    network, rows = new_network(), rows_of(9)
    network.transformer.ln_f.weight.data *= 100
    expected, predictor = own_loss(network, rows[0]).item(), as_predictor(network)
    assert expected > 200
    assert token_losses(predictor, rows, 64, 32)[0].mean() == pytest.approx(expected, 1e-5)
    assert Loop(network, Recipe(1, 1e-3, dropout=False)).step(
        next_token_batch(predictor, rows)
    ) == pytest.approx(expected, 1e-5)


def test_a_loss_that_is_no_number_stops_training():
    predictor = as_predictor(new_network())
    predictor.head.weight.data[5] = float("nan")
    with pytest.raises(InputError, match="diverged at step 1"):
        Loop(predictor.network, Recipe(1, 1e-3)).step(next_token_batch(predictor, rows_of(9)))
