import json
import shutil
from dataclasses import replace

import pytest
import torch
import transformers

from modeling.lm.device import find_device
from modeling.lm.loading import load_model
from modeling.lm.sampling import Sampling, continue_prompts, pick_tokens
from modeling.text.continuation import Request
from tests.texts import made_up_sentences
from workspace.core.errors import InputError

CPU = torch.device("cpu")
USUAL, GREEDY = Sampling(1.0, 50, 0.95), Sampling(1.0, 1, 1.0)
PROMPTS = [" ".join(sentence.split()[: 2 + n]) for n, sentence in enumerate(made_up_sentences(9))]


def texts(model, sampling, prompts=PROMPTS, words=3, seed="", enough=None, batch_size=None):
    if batch_size:
        model = replace(model)
        model.limit.size = batch_size
    enough = enough or (lambda text: len(text.split()) > words)
    requests = [Request(prompt, seed + prompt, words, enough) for prompt in prompts]
    return [continuation.text for continuation in continue_prompts(model, requests, sampling)]


@pytest.fixture(scope="module")
def model(tiny_model):
    return load_model(str(tiny_model), find_device())


@pytest.fixture
def folder(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


def test_a_prompt_gets_the_same_text_alone_and_in_any_batch(model):
    alone = texts(model, USUAL, batch_size=1)
    assert texts(model, USUAL) == alone
    assert texts(model, USUAL, PROMPTS[::-1], batch_size=4) == alone[::-1]
    assert texts(model, USUAL, seed="other") != alone


def test_a_finished_text_leaves_its_batch(model):
    requests = [Request("Il", "", 3, lambda _: True), Request("Il", "", 3, lambda text: len(text) > 12)]
    rows = []
    with model.network.lm_head.register_forward_hook(
        lambda _layer, _states, logits: rows.append(len(logits))
    ):
        list(continue_prompts(model, requests, GREEDY))
    assert (rows[0], set(rows[1:])) == (2, {1})


def test_greedy_text_in_a_padded_batch_equals_that_of_transformers_alone(model):
    for prompt, ours in zip(PROMPTS, texts(model, GREEDY), strict=True):
        ids = model.tokenizer(prompt, return_tensors="pt").to(model.network.device)
        theirs = model.tokenizer.decode(model.network.generate(**ids, max_new_tokens=30, pad_token_id=0)[0])
        assert ours and theirs.startswith(prompt + ours)


@pytest.mark.parametrize(
    "sampling", [USUAL, Sampling(0.5, 0, 1.0), Sampling(2.0, 5, 0.6), Sampling(1.0, 0, 0.3)]
)
def test_tokens_are_drawn_from_the_distribution_that_transformers_defines(sampling):
    logits = scores = 2 * torch.randn(1, 80, generator=torch.Generator().manual_seed(0))
    scores = transformers.TemperatureLogitsWarper(sampling.temperature)(None, scores)
    scores = transformers.TopKLogitsWarper(sampling.top_k or 80)(None, scores)
    scores = transformers.TopPLogitsWarper(sampling.top_p)(None, scores)
    device = find_device()
    uniforms = torch.arange(10_000, device=device) / 10_000
    picked = pick_tokens(logits.to(device).expand(10_000, -1), uniforms, sampling).cpu()
    torch.testing.assert_close(
        picked.bincount(minlength=80) / 10_000, scores.softmax(-1)[0], atol=3e-4, rtol=0
    )


def test_a_checkpoints_own_sampling_settings_and_dtype_do_not_apply(model, folder):
    settings = {"do_sample": True, "repetition_penalty": 9.0, "no_repeat_ngram_size": 1, "eos_token_id": 0}
    (folder / "generation_config.json").write_text(json.dumps(settings))
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"dtype": "bfloat16"}))
    other = load_model(str(folder), find_device(), fp32=True)
    assert load_model(str(folder), CPU).provenance["dtype"] == "float32"
    assert (texts(other, USUAL), other.provenance["dtype"]) == (texts(model, USUAL), "float32")


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_a_half_precision_checkpoint_samples_in_it_on_cuda_alone(folder, dtype):
    transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).save_pretrained(folder)
    half = load_model(str(folder), device := find_device())
    assert half.provenance["dtype"] == (dtype if device.type == "cuda" else "float32")
    assert all(batched := texts(half, USUAL)) and texts(half, USUAL) == batched


def test_generation_stops_at_the_end_of_the_context(model):
    prompts = ["Il mare", " ".join(["il mare"] * 20)]
    endless = {"words": 50, "enough": lambda text: False}
    assert texts(model, GREEDY, prompts, **endless) == texts(model, GREEDY, prompts, batch_size=1, **endless)
    with pytest.raises(InputError, match="the model takes from 1 to 95"):
        texts(model, GREEDY, ["xyz " * 99])


def test_another_architecture_samples_too(folder):
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=330, **shape)).save_pretrained(folder)
    llama = load_model(str(folder), find_device())
    assert all(batched := texts(llama, GREEDY, words=1))
    assert batched == texts(llama, GREEDY, words=1, batch_size=1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: [file.unlink() for file in folder.glob("tokenizer*")], "has no tokenizer files"),
        (lambda folder: (folder / "config.json").unlink(), "holds no model"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"), "can't be loaded"),
        (
            lambda folder: transformers.GPT2Config(
                n_layer=2, n_embd=48, n_head=2, n_positions=96, vocab_size=330
            ).save_pretrained(folder),
            "lacks weights",
        ),
        (
            lambda folder: transformers.BertConfig(architectures=["BertForMaskedLM"]).save_pretrained(folder),
            "not a causal",
        ),
    ],
)
def test_a_folder_that_would_load_wrong_is_refused(folder, spoil, message):
    spoil(folder)
    with pytest.raises(InputError, match=message):
        load_model(str(folder), find_device())


def test_the_device_can_be_set_and_a_missing_one_is_not_swapped(monkeypatch):
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    assert find_device().type == best
    monkeypatch.setenv("EVALPLATFORM_DEVICE", "cuda:99")
    assert find_device("cpu") == CPU
    with pytest.raises(InputError, match='no device "cuda:99"'):
        find_device()
