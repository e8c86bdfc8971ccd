"""What the first release stored opens whole. Simulated subjects gave the answers in `stored/`.

exports-1.json has what that release printed for each command. Never change a file there.
"""

import csv
import io
import json
import shutil
from operator import itemgetter
from pathlib import Path

import pytest

from evalplatform.api import load_classifier, verify_bundle
from tests.labelled import labelled_texts
from tests.visitors import HttpVisitor

STORED = Path(__file__).with_name("stored")
EXPORTS = json.loads((STORED / "exports-1.json").read_text(encoding="utf-8"))


def printed(command):
    return list(csv.DictReader(io.StringIO(EXPORTS[command])))


def by_task(seats):
    """Without their numbers, since a seat that was added to an open study has the last."""
    shown = itemgetter("task", "trial", "position", "item", "system", "condition")
    return sorted(map(shown, seats), key=itemgetter(0))


def assert_prints_as_it_did(installation, *commands):
    """Columns may have been added since."""
    for command in commands:
        then = printed(command)
        now = csv.DictReader(io.StringIO(installation.run(*command.split(), "--format", "csv")))
        assert [{column: row[column] for column in then[0]} for row in now] == then, command


def assert_is_whole_and_goes_on(installation):
    assert_prints_as_it_did(installation, *EXPORTS)
    for model in ("tiny", "chain"):
        assert "il gatto " in installation.run("generate", model, "--prompt", "il gatto")
    assert "viewer" in installation.run("team", "list")
    before = len(installation.table("texts", "judgements"))
    installation.serve()
    halfway = HttpVisitor(f"{installation.url}/s/texts/?PROLIFIC_PID=simulated11")
    assert (halfway.form["trial"], bool(halfway.finish().code)) == ("3", True)
    assert len(installation.table("texts", "judgements")) == before + 2


@pytest.mark.slow
def test_a_home_opens_whole_and_goes_on(installation):
    shutil.unpack_archive(STORED / "home-1.zip", installation.home)
    assert_is_whole_and_goes_on(installation)


@pytest.mark.slow
def test_a_backup_opens_whole_on_postgresql_and_goes_on(installation, postgres_database):
    installation.env["DATABASE_URL"] = postgres_database
    installation.run("restore", STORED / "backup-1.zip")
    assert_is_whole_and_goes_on(installation)


def assert_opens_as_the_same_study(installation):
    installation.run("study", "open", "texts")
    assert_prints_as_it_did(installation, "study export texts --table stimuli")
    then = printed("study export texts --table seats")
    assert by_task(installation.table("texts", "seats")) == by_task(then)


def test_a_spec_makes_the_same_study(installation):
    installation.run("study", "create", STORED / "spec-1" / "study.toml")
    assert_opens_as_the_same_study(installation)


def test_a_bundle_verifies_and_imports_as_the_same_study(installation):
    assert verify_bundle(STORED / "bundle-1.zip") == []
    installation.run("study", "import", STORED / "bundle-1.zip", "--as", "texts")
    assert_opens_as_the_same_study(installation)


def test_shards_import_as_the_run_that_they_were(installation):
    installation.run("identify", "import", STORED / "shards-1.zip")
    assert_prints_as_it_did(installation, "identify export essays --table predictions")


def test_a_classifier_labels_the_texts_that_it_learnt(tmp_path):
    shutil.unpack_archive(STORED / "classifier-1.zip", tmp_path)
    texts = labelled_texts({"alto": 8, "basso": 8})
    predictions = load_classifier(tmp_path).label([text.text for text in texts])
    assert [one.label for one in predictions] == [text.label for text in texts]
