"""Models whose tokenizers, files or architectures are not as GPT-2's are."""

import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import sentencepiece
import torch
import transformers

from annotation.studies.lifecycle import open_study
from modeling.classifiers.methods.registry import METHODS
from modeling.inference.provider import Query
from modeling.lm import tokenizing
from modeling.lm.chat import ChatEncoder
from modeling.lm.device import find_device
from modeling.lm.loading import load_model, load_tokenizer
from modeling.lm.perplexity import Scorer
from modeling.lm.sampling import continue_prompts
from modeling.text.continuation import Request
from modeling.text.documents import Document
from tests import factories, hub
from tests.labelled import labelled_texts
from tests.modeling.lm.hub_models import (
    ARCHITECTURES,
    HEADS,
    like_geppetto,
    of_architecture,
    save_network,
    update_json,
    with_added_tokens,
    with_sentencepiece,
)
from tests.modeling.lm.test_loading_and_sampling import GREEDY, PROMPTS, USUAL, texts
from tests.modeling.lm.test_local_provider import ask
from tests.modeling.training import tiny
from tests.texts import made_up_sentences
from tests.tiny_model import END, with_chat_template
from workspace.core.errors import InputError
from workspace.storage.folders import fetched

TEXT = "Il mare guarda la casa"
LABELLED = labelled_texts({"alto": 4, "basso": 4})
TURNS = {"<|im_start|>": True, "<|im_end|>": True}
SMOL = {"bos_token": "<|im_start|>", "eos_token": "<|im_end|>"}
BRIEFLY = {"steps": 2, "warmup_steps": 0, "batch_size": 2, "block_size": 16, "learning_rate": 1e-9}


def loaded(folder):
    return load_model(str(folder), find_device())


def losses(folder, text=TEXT):
    return Scorer(str(folder), None, None).losses([Document(text)], "", lambda _: None)[0]


def own_loss(folder, start, text=TEXT):
    """The mean loss that transformers gives the text after this token."""
    ids = torch.tensor([[start, *load_tokenizer(str(folder))(text, add_special_tokens=False)["input_ids"]]])
    logits = transformers.AutoModelForCausalLM.from_pretrained(folder)(ids).logits
    return pytest.approx(torch.nn.functional.cross_entropy(logits[0, :-1], ids[0, 1:]).item(), 1e-4)


def fine_tuned(base):
    """The weights hardly move."""
    corpus = factories.corpus("few", made_up_sentences(30))
    return tiny.network("tuned", [(corpus, "")], base=str(base), **BRIEFLY)


def classifier_of(folder, **given):
    settings = {"model": str(folder), "epochs": 1, "precision": "fp32", "block_size": 32} | given
    method = METHODS["generative"].settle("fast", settings, LABELLED)
    return method, method.new_model(LABELLED, 0)


def score(model):
    return -model.score([TEXT], lambda _: None).values.item()


def favouring(model, *tokens):
    """Makes the model write these tokens, and then the last one for ever."""
    waiting = list(tokens)

    def favour(_layer, _inputs, logits):
        logits[..., waiting.pop(0) if waiting[1:] else waiting[0]] += 1e4

    model.network.lm_head.register_forward_hook(favour)


@pytest.mark.parametrize(
    ("token", "is_special"), [("[INST]", True), ("<|fim_pad|>", False), ("<think>", False)]
)
def test_a_control_token_that_only_the_added_tokens_list_ends_a_text(tiny_model, tmp_path, token, is_special):
    model = loaded(with_added_tokens(tiny_model, tmp_path, {token: is_special, "<b>": False}))
    favouring(model, 331, 330)
    (written,) = continue_prompts(model, [Request("Il", "", 3, lambda _: False)], GREEDY)
    assert (written.text, written.ended) == ("<b>", True)


def test_a_reply_goes_on_after_its_reasoning_and_ends_at_a_control_token(tiny_model, tmp_path, monkeypatch):
    tokens = {"<think>": True, "</think>": True, "[INST]": True}
    model = loaded(with_added_tokens(tiny_model, tmp_path, tokens, chat_template="{{ messages[0].content }}"))
    why, answer = model.tokenizer.convert_tokens_to_ids(["x", "y"])
    favouring(model, 330, why, 331, answer, 332)
    monkeypatch.setattr("modeling.lm.loading.current_model", lambda *_, **__: model)
    (reply,) = ask(tmp_path, [Query((("user", "Il"),), max_tokens=9)])
    assert (reply.reasoning, reply.text, reply.finish_reason) == ("x", "y", "stop")


@pytest.mark.parametrize(("declared", "start"), [(0, "<s>"), (50256, "Ċ"), (300, "Ċ")])
def test_an_end_token_beyond_the_embeddings_is_never_read(tiny_model, tmp_path, declared, start):
    folder = like_geppetto(tiny_model, tmp_path / "old", bos_token_id=declared)
    model = loaded(folder)
    assert model.tokenizer.eos_token_id == model.embedded_tokens == 330
    assert model.end_ids == {0}
    assert texts(model, USUAL, PROMPTS[:3]) == texts(loaded(tiny_model), USUAL, PROMPTS[:3])
    assert len(texts(model, USUAL, ["", END])) == 2
    expected = own_loss(folder, model.tokenizer.convert_tokens_to_ids(start))
    assert losses(folder).mean() == expected and score(classifier_of(folder)[1]) == expected
    options = Query(text="Il", options=("mare", "e"), max_tokens=3)
    assert ask(folder, [options])[0].text == ask(tiny_model, [options])[0].text


@pytest.mark.slow
@pytest.mark.django_db
def test_a_model_with_such_an_end_token_is_fine_tuned_and_writes_for_a_study(tiny_model, tmp_path):
    base = like_geppetto(tiny_model, tmp_path / "old")
    fine_tuned(base)
    models = {"Old": str(base), "Tuned": "tuned"}
    systems = [{"name": name, "kind": "causal_lm", "model": model} for name, model in models.items()]
    study = factories.built(systems=[factories.GOLD, *systems])
    open_study(study)
    stimuli = [row["text"] for row in factories.rows(study, "stimuli")]
    assert len(stimuli) == 4 * 3 * 4 and "<s>" not in "".join(stimuli)


def test_other_tokens_beyond_the_embeddings_are_spelt_out_or_refused(tiny_model, tmp_path):
    folder = with_chat_template(tiny_model, tmp_path / "m", "{{ messages[0].content }}<turn>")
    added = {330: {"content": "guarda la", "special": False}, 331: {"content": "<turn>", "special": True}}
    update_json(folder / "tokenizer_config.json", added_tokens_decoder=added)
    assert losses(folder).tolist() == losses(tiny_model).tolist()
    with pytest.raises(InputError, match="writes <turn>, which the model has no embedding for"):
        ask(folder, [Query((("user", "Il"),))])
    save_network(folder, "gpt2", vocab_size=300, n_embd=8, n_head=1, n_layer=1)
    with pytest.raises(InputError, match="has 332 tokens, and the model only 300"):
        loaded(folder)


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return with_sentencepiece(tmp_path_factory.mktemp("llama") / "model")


def test_sentencepiece_adds_no_space_after_a_prefix_or_between_a_long_texts_pieces(llama, monkeypatch):
    monkeypatch.setattr(tokenizing, "AT_ONCE", 60)
    theirs = sentencepiece.SentencePieceProcessor(str(llama / "tokenizer.model"))
    text = f"{TEXT}\n{TEXT}"
    for prefix, whole in (("Wiki", f"Wiki\n{text}"), ("", text)):
        ((lead, ids),) = tokenizing.encode_documents(load_tokenizer(str(llama)), [Document(text)], prefix)
        assert lead + ids == theirs.encode(whole)
    assert losses(llama).mean() == own_loss(llama, theirs.bos_id())


def test_nor_after_a_templates_token_when_a_message_spells_one(llama):
    tokenizer = load_tokenizer(str(llama))
    tokenizer.chat_template = "<s>user\n{{ messages[0].content }}</s>Il"
    ids = ChatEncoder(tokenizer)([("user", "a </s> b")])
    assert tokenizer.decode(ids) == "<s>user\na </s> b</s>Il" and ids.count(tokenizer.eos_token_id) == 1


@pytest.mark.django_db
def test_a_model_with_several_chat_templates_is_stored_with_them_all(tiny_model, tmp_path):
    base = with_chat_template(tiny_model, tmp_path / "base", "usual")
    (base / "additional_chat_templates").mkdir()
    (base / "additional_chat_templates" / "tool_use.jinja").write_text("tools")
    with fetched(fine_tuned(base).files) as folder:
        assert load_tokenizer(str(folder)).chat_template == {"default": "usual", "tool_use": "tools"}
    classifier_of(base)[1].save(saved := tmp_path / "saved")
    assert all(path.is_file() for path in saved.iterdir())


@pytest.mark.parametrize("named", [SMOL, {"eos_token": "<|im_end|>"}], ids=["SmolLM2", "Qwen"])
def test_a_chat_models_documents_are_not_led_by_the_mark_of_a_turn(tiny_model, tmp_path, named):
    folder = with_added_tokens(tiny_model, tmp_path, TURNS, **named)
    assert loaded(folder).marks == (0, 0)
    assert losses(folder).mean() == own_loss(folder, 0)


def test_a_model_that_the_first_release_trained_keeps_the_start_that_it_learnt(tiny_model, tmp_path):
    folder = with_added_tokens(tiny_model, tmp_path, TURNS, **SMOL)
    update_json(folder / "config.json", trained_block_size=16)
    assert loaded(folder).marks == (330, 331)


@pytest.mark.parametrize(("lora", "file"), [(False, "config.json"), (True, "base.json")])
def test_a_saved_classifier_keeps_the_start_that_it_learnt(tiny_model, tmp_path, lora, file):
    base = with_added_tokens(tiny_model, tmp_path / "base", TURNS, **SMOL)
    method, model = classifier_of(base, lora=lora)
    model.save(saved := tmp_path / "saved")
    assert score(method.load_model(saved)) == own_loss(base, 0)
    older = json.loads((saved / file).read_text())
    del older["document_marks"]
    (saved / file).write_text(json.dumps(older))
    assert score(method.load_model(saved)) == own_loss(base, 330)


@pytest.mark.slow
@pytest.mark.django_db
@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_an_architecture_samples_scores_and_trains_as_transformers_has_it(kind, tiny_model, tmp_path):
    folder = of_architecture(tiny_model, tmp_path / "base", kind)
    model = loaded(folder)
    assert model.context == 72 or kind == "mamba"
    sample = partial(texts, model, GREEDY, PROMPTS[:4], words=1)
    assert sample() == sample(batch_size=1)
    replies = ask(folder, [Query(text=prompt, max_tokens=4, temperature=0) for prompt in PROMPTS[:4]])
    theirs = transformers.AutoModelForCausalLM.from_pretrained(folder)
    for prompt, reply in zip(PROMPTS, replies, strict=False):
        ids = model.tokenizer(prompt, return_tensors="pt")["input_ids"]
        written = theirs.generate(ids, max_new_tokens=4, eos_token_id=0, pad_token_id=0)[0, ids.shape[1] :]
        assert reply.text == model.tokenizer.decode(written, skip_special_tokens=True)
    assert losses(folder).mean() == own_loss(folder, 0)
    assert np.isfinite(losses(folder, f"{TEXT} " * 20)).all()
    with fetched(fine_tuned(folder).files) as tuned:
        assert losses(tuned).mean() == own_loss(folder, 0)


@pytest.mark.parametrize("kind", ["rwkv", "xlstm"])
def test_a_model_whose_cache_cannot_drop_rows_goes_on_when_one_text_ends(kind, tiny_model, tmp_path):
    shape = ARCHITECTURES.get(kind) or {
        "vocab_size": 330,
        "hidden_size": 128,
        "num_hidden_layers": 1,
        "num_heads": 2,
    }
    model = loaded(save_network(with_added_tokens(tiny_model, tmp_path, {}), kind, **shape))
    requests = [Request("Il mare", "", 1, lambda text, n=n: len(text) > n) for n in (2, 12)]
    _, longer = continue_prompts(model, requests, GREEDY)
    ids = model.tokenizer("Il mare", return_tensors="pt")["input_ids"].to(model.network.device)
    written = model.network.generate(ids, max_new_tokens=24, pad_token_id=0)[0]
    assert len(longer.text) > 12 and model.tokenizer.decode(written).startswith(f"Il mare{longer.text[:8]}")


def test_a_recurrent_model_that_takes_positions_is_not_padded(tiny_model, tmp_path):
    shape = {"vocab_size": 330, "hidden_size": 16, "num_hidden_layers": 3, "w_init_variance_scale": 2.0}
    folder = save_network(with_added_tokens(tiny_model, tmp_path, {}), "recurrent_gemma", **shape, **HEADS)
    sample = partial(texts, loaded(folder), USUAL, PROMPTS[:3], words=1)
    assert sample() == sample(batch_size=1)
    queries = [Query(text="Il mare", max_tokens=3 + 2 * n, seed=n, temperature=1) for n in range(3)]
    assert ask(folder, queries) == [ask(folder, [query])[0] for query in queries]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_an_architectures_adapters_all_learn_and_are_saved(kind, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr("modeling.classifiers.methods.networks.pretrained.LORA_SHARE", 1)
    method, model = classifier_of(of_architecture(tiny_model, tmp_path / "base", kind), lora=True, epochs=2)
    list(model.train(LABELLED[:2], lambda _: None))
    adapters = {name: w for name, w in model.network.named_parameters() if "lora_B" in name}
    assert adapters and not [name for name, weight in adapters.items() if not weight.any()]
    model.save(tmp_path / "saved")
    assert score(method.load_model(tmp_path / "saved")) == pytest.approx(score(model), 1e-5)


@pytest.mark.slow
def test_loading_a_bin_checkpoint_does_not_ask_the_hub_to_convert_it(tiny_model, tmp_path):
    script = f"""
import os, torch, transformers.modeling_utils
from modeling.lm.loading import load_model
transformers.modeling_utils.auto_conversion = lambda *_, **__: print("convert")
load_model("{hub.NAME}", torch.device("cpu"), revision="{hub.TAG}")
print("unguarded")
del os.environ["DISABLE_SAFETENSORS_CONVERSION"]
load_model("{hub.NAME}", torch.device("cpu"), revision="{hub.TAG}")
"""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "DISABLE_"))}
    with hub.gated_hub(like_geppetto(tiny_model, tmp_path / "old"), "hf_madeUp") as address:
        env |= {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hf"), "HF_TOKEN": "hf_madeUp"}
        printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert printed.split() == ["unguarded", "convert"]
