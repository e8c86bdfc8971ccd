from zipfile import ZipFile

import pytest

from annotation.reports.results import describe
from annotation.spec.study import SpecError
from annotation.studies.build_jobs import start_build
from annotation.systems.chat import Chat
from modeling.lm.loading import load_tokenizer
from tests import hub
from tests.factories import GOLD, built, generated_spec, rows, run_here, unbuilt
from tests.tiny_model import END, with_chat_template

pytestmark = pytest.mark.django_db
TEMPLATE = "{% for m in messages %}{{ m.role[0] }}:{{ m.content }}{{ eos_token }}{% endfor %}"
SPEC = """
slug = "s"
title = "T"
corpus = "corpus.txt"
design = {{items = 4}}
tasks = [{{kind = "ranking", subjects = 4}}]
systems = [{{name = "Gold", kind = "gold"}}, {{name = "LM", kind = "chat", {}}}]
"""


@pytest.fixture
def chat_model(tiny_model, tmp_path):
    return with_chat_template(tiny_model, tmp_path / "chat", TEMPLATE)


def chat(folder, **keys):
    return {"name": "LM", "kind": "chat", "model": str(folder), "instruction": "Di {prompt}"} | keys


def texts(study):
    return [row["text"] for row in rows(study, "stimuli") if row["system"] == "LM"]


def settings(study):
    return {row["setting"]: row["value"] for row in rows(study, "systems") if row["system"] == "LM"}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, f"u:Di Il mare{END}a:Il mare"),
        ({"instruction": "Di {x}", "prefill": "Ecco:"}, f"u:Di {{x}}\n\nIl mare{END}a:Ecco: Il mare"),
        ({"system_prompt": "Sii", "prefill": "«{prompt}"}, f"s:Sii{END}u:Di Il mare{END}a:«Il mare"),
    ],
)
def test_the_input_is_the_templates_with_the_reply_left_open(chat_model, keys, expected):
    tokenizer = load_tokenizer(str(chat_model))
    ids = Chat(**chat(chat_model, **keys)).encoder(tokenizer, {})("Il mare")
    assert (tokenizer.decode(ids), ids.count(tokenizer.eos_token_id)) == (expected, expected.count(END))


def test_only_the_prompt_and_its_continuation_are_shown_and_the_input_is_recorded(chat_model):
    study = built(systems=[GOLD, chat(chat_model, prefill="Ecco:")])
    gold = [row["prompt"] for row in rows(study, "stimuli") if row["system"] == "Gold"]
    assert all(text.startswith(f"{prompt} ") for text, prompt in zip(texts(study), gold, strict=True))
    assert [len(text.split()) for text in texts(study)] == [10, 15, 15, 20] * 4
    assert settings(study)["input"] == f"u:Di {{prompt}}{END}a:Ecco: {{prompt}}"
    assert "LM (an instruction-tuned model" in describe(study, [])


def test_the_template_is_all_that_sets_chat_apart(tiny_model, chat_model, tmp_path):
    bare = with_chat_template(tiny_model, tmp_path / "bare", "{{ messages[-1].content }}")
    systems = [{"name": "LM", "kind": "causal_lm", "model": str(bare)}, chat(bare), chat(chat_model)]
    plain, same, other = (texts(built(slug=f"s{n}", systems=[GOLD, s])) for n, s in enumerate(systems))
    assert plain == same != other


def test_each_system_runs_in_its_own_dtype(chat_model):
    plain = {"name": "Plain", "kind": "causal_lm", "model": str(chat_model), "dtype": "auto"}
    study = built(design={"items": 1}, systems=[plain, chat(chat_model, dtype="bfloat16")])
    assert [study.build.provenance[name]["dtype"] for name in ("Plain", "LM")] == ["float32", "bfloat16"]
    assert "dtype" not in study.spec_data["systems"][0]


@pytest.mark.parametrize(
    ("template", "keys", "message"),
    [
        (None, {}, "has no chat template. Its kind is causal_lm"),
        ("{{ raise_exception('No system role') }}" + TEMPLATE, {}, "refuses these messages: No system role"),
        (TEMPLATE, {"revision": "v2"}, 'is not on the hub, so it has no revision "v2"'),
        (TEMPLATE, {"instruction": "x " * 99}, "with its instruction is"),
    ],
    ids=range(4),
)
def test_a_model_that_cannot_chat_fails_the_build(tiny_model, tmp_path, template, keys, message):
    folder = with_chat_template(tiny_model, tmp_path / "m", template) if template else tiny_model
    assert message in run_here(start_build(unbuilt(systems=[GOLD, chat(folder, **keys)]))).error


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"prefill": "{prompt}!"}, "prefill: must end in"),
        ({"revision": "a/../b"}, "revision: use the name"),
        ({"token": "hf_secret"}, "token: there is no such key"),
    ],
)
def test_a_wrong_key_is_named_and_its_value_is_not(keys, message):
    with pytest.raises(SpecError, match=message) as refusal:
        generated_spec(systems=[GOLD, chat("m", **keys)])
    assert "hf_secret" not in str(refusal.value)


@pytest.mark.slow
def test_a_gated_revision_loads_with_the_environments_token_which_is_kept_nowhere(
    installation, corpus_file, chat_model, tmp_path
):
    token = "hf_madeUpForThisTest"
    keys = f'model = "{hub.NAME}", revision = "{hub.TAG}", instruction = "Di {{prompt}}"'
    (tmp_path / "s.toml").write_text(SPEC.format(keys))
    with hub.gated_hub(chat_model, token) as address:
        installation.env = {name: v for name, v in installation.env.items() if not name.startswith("HF_")}
        installation.env |= {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hf"), "HF_TOKEN": f"{token}2"}
        refused = installation.attempt("study", "create", "s.toml").stderr
        assert "is gated or private, set HF_TOKEN" in refused and token not in refused
        installation.env["HF_TOKEN"] = token
        installation.run("study", "create", "s.toml")
    assert {"system": "LM", "setting": "revision", "value": hub.COMMIT} in installation.table("s", "systems")
    installation.run("study", "open", "s")
    installation.run("study", "bundle", "s", "--output", "s.zip")
    with ZipFile(tmp_path / "s.zip") as bundle:
        kept = [bundle.read(name) for name in bundle.namelist()]
    kept += [
        path.read_bytes() for path in installation.home.rglob("*") if path.is_file()
    ]  # with the job logs
    assert [token.encode() in content for content in kept] == [False] * len(kept)
    assert any(b"LM: input " in content for content in kept)


@pytest.mark.slow
def test_a_real_instruction_tuned_model_continues_the_prompts(installation, tmp_path):
    rest = "who lived by the river went to the market in the town, and came home late with bread and milk."
    (tmp_path / "corpus.txt").write_text(
        "\n".join(f"The {who} {rest}" for who in ("girl", "boy", "man", "cook"))
    )
    spec = SPEC.format('model = "HuggingFaceTB/SmolLM2-135M-Instruct"')
    (tmp_path / "s.toml").write_text(spec.replace("items = 4", "items = 1"))
    installation.run("study", "create", "s.toml")
    own = [row for row in installation.table("s", "stimuli") if row["system"] == "LM"]
    assert [len(row["text"].split()) for row in own] == [10, 15, 15, 20]
    [given] = [row["value"] for row in installation.table("s", "systems") if row["setting"] == "input"]
    assert given.endswith("{prompt}<|im_end|>\n<|im_start|>assistant\n{prompt}")
