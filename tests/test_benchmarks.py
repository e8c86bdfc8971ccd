import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.labelled import labelled_texts, write_labelled
from tests.modeling.training.tiny import flags

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.mark.lengthy
@pytest.mark.slow
def test_the_sides_that_are_compared_do_the_same_sums_with_no_model_hub(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    corpus = write_labelled(tmp_path / "texts.csv", labelled_texts({"alto": 3, "basso": 3}))
    options = ["--random-weights", "distilgpt2", "--accumulate", "2", "--rounds", "1"]
    printed = subprocess.check_output(
        [sys.executable, BENCHMARKS / "identification.py", corpus, *options], text=True
    )
    losses = {side: float(loss) for side, loss in re.findall(r"^(.*?):.*loss (.*)$", printed, re.MULTILINE)}
    for side in ("ours", "batched"):
        assert losses[f"same maths, {side} in fp32"] == pytest.approx(losses["same maths, plain"], 1e-4)
        assert losses[f"scoring, {side}"] == pytest.approx(losses["scoring, plain"], 1e-5)


@pytest.mark.lengthy
@pytest.mark.slow
def test_every_sampler_stops_by_the_same_rule(corpus_file, tiny_model):
    options = ["--model", tiny_model, "--language", "it", "--items", "4", "--rounds", "1", "--top-k", "1"]
    printed = subprocess.check_output(
        [sys.executable, BENCHMARKS / "sampling.py", corpus_file, *options], text=True
    )
    ours, generate, alone, _, llama_cpp = re.findall(r"(\d+) of 8 texts as ours", printed)
    assert ours == generate == alone == llama_cpp == "8"


@pytest.mark.lengthy
@pytest.mark.slow
def test_both_trainers_run_and_all_perplexities_agree_with_no_model_hub(corpus_file, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    options = ["--preset", "small", "--steps", "1", "--rounds", "1", "--precision", "fp32"]
    printed = subprocess.check_output(
        [sys.executable, BENCHMARKS / "training.py", corpus_file, *options], text=True
    )
    loop, batched, ours = map(float, re.findall(r", perplexity (.*)", printed))
    assert ([ours, batched], printed.count("tokens/s")) == (pytest.approx([loop, loop], 1e-4), 5)


@pytest.mark.lengthy
@pytest.mark.slow
def test_the_bigram_is_measured_on_the_models_own_held_out_tokens(installation, corpus_file):
    sources = installation.run("model", "train", "tiny", corpus_file, *flags())
    installation.run("model", "export", "tiny", "out")
    command = [
        sys.executable,
        BENCHMARKS / "bigram.py",
        corpus_file,
        installation.folder / "out",
        "--held-out",
        "10",
    ]
    found = re.findall(r"perplexity (.*) over (.*) tokens", subprocess.check_output(command, text=True))
    assert (len({tokens for _, tokens in found}), f"| {float(found[-1][0])} |" in sources) == (1, True)


@pytest.mark.slow
def test_a_build_fills_the_endpoints_limit_and_asks_once_for_each_answer():
    command = [sys.executable, BENCHMARKS / "answers.py", "--answers", "16", "--connections", "2"]
    assert "| SQLite | 2 | 2 | 16 | 16 |" in subprocess.check_output(command, text=True)
