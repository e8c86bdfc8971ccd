"""docs/extending.md, followed to the letter in a copy of the source."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.visitors import HttpVisitor

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
SPEC = """
slug = "s"
title = "Salad"
corpus = "corpus.txt"
design = {items = 4, prompt_lengths = [5], completion_lengths = [5]}
systems = [{name = "Gold", kind = "gold"}, {name = "Salad", kind = "salad", shortest = 3}]
tasks = [{kind = "grammar", subjects = 2, unsure = true}]
"""


def follow(block, source):
    name = re.search(r"[\w/]+\.\w+", block)[0]
    if block.startswith("---"):
        text = (source / name).read_text()
        for old, new in re.findall(r"^-(?!--)(.*)\n((?:\+.*\n)+)", block, re.MULTILINE):
            assert text.count(old) == 1, old
            text = text.replace(old, re.sub(r"(?m)^\+", "", new).rstrip("\n"))
        block = text
    (source / name).parent.mkdir(exist_ok=True)
    (source / name).write_text(block)


@pytest.fixture
def extended(installation, tmp_path):
    for package in ("annotation", "evalplatform", "modeling", "templates", "worker", "workspace"):
        shutil.copytree(ROOT / package, tmp_path / "source" / package)
    for block in re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL):
        follow(block, tmp_path / "source")
    installation.env["PYTHONPATH"] = str(tmp_path / "source")
    return installation


def test_the_new_system_and_task_go_from_a_spec_to_a_verified_bundle(extended, corpus_file):
    (extended.folder / "s.toml").write_text(SPEC)
    extended.run("study", "create", "s.toml")
    assert "Power: Grammar" in extended.run("study", "check", "s")
    extended.run("study", "open", "s")
    salad = [row["text"] for row in extended.table("s", "stimuli") if row["system"] == "Salad"]
    assert [len([word for word in text.split()[5:] if len(word) >= 3]) for text in salad] == [5] * 4
    extended.serve()
    for _ in range(2):
        subject = HttpVisitor(f"{extended.url}/s/s/").begin()
        while subject.texts:
            subject.answer("wrong" if subject.texts[0] in salad else "right")
    scores = [(row["system"], float(row["grammatical"])) for row in extended.table("s", "grammar-scores")]
    assert scores == [("Gold", 100), ("Salad", 0)]
    extended.run("study", "bundle", "s")
    extended.run("study", "verify", "s-bundle.zip")
    extended.run("study", "export", "s", "--table", "judgements", "--output", "j.csv")
    assert "rate of grammatical texts" in extended.run("analyse", "j.csv", "--task", "grammar")


def test_the_new_classifier_is_cross_validated(extended):
    texts = [
        (label, f"{word} " * n) for label, word in (("A", "ab"), ("B", "abcdefg")) for n in range(20, 26)
    ]
    (extended.folder / "t.csv").write_text("label,text\n" + "".join(f"{a},{b}\n" for a, b in texts))
    found = extended.run(
        "identify", "run", "t.csv", "--method", "word-length", "--folds", 2, "--format", "json"
    )
    assert json.loads(found)["accuracy"] == 1
