import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.labelled import labelled_texts, write_labelled

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.mark.slow
def test_the_sides_that_are_compared_do_the_same_sums_with_no_model_hub(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    corpus = write_labelled(tmp_path / "texts.csv", labelled_texts({"alto": 3, "basso": 3}))
    options = ["--random-weights", "distilgpt2", "--accumulate", "2", "--rounds", "1"]
    printed = subprocess.check_output(
        [sys.executable, BENCHMARKS / "identification.py", corpus, *options], text=True
    )
    losses = {side: float(loss) for side, loss in re.findall(r"^(.*?):.*loss (.*)$", printed, re.MULTILINE)}
    assert losses["same maths, ours in fp32"] == pytest.approx(losses["same maths, plain"], 1e-4)
    assert losses["scoring, ours"] == pytest.approx(losses["scoring, plain"], 1e-5)
