"""No output replaces an input, a backup or the installation's files, and none is left half written."""

import os
import signal
import stat
import subprocess
import sys
from io import StringIO
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from annotation.models import Study
from tests.factories import opened
from tests.texts import made_up_texts, write_stimuli
from tests.visitors import Visitor
from workspace.core.errors import InputError
from workspace.files.outputs import writing, writing_folder

pytestmark = pytest.mark.django_db(transaction=True)
JUDGEMENTS = "subject,item,system,answer\n" + "".join(
    f"r{rater},{item},{system},{'yes' if (rater + item) % 3 else 'no'}\n"
    for rater in range(3)
    for item in range(4)
    for system in "AB"
)
ANALYSE = ("analyse", "j.csv", "--task", "classification", "--format", "csv")
SPEC = 'slug = "s"\ntitle = "T"\nstimuli = "texts.csv"\ntasks = [{kind = "ranking", subjects = 2}]\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("j.csv").write_text(JUDGEMENTS)
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def run(*words):
    call_command(*map(str, words), stdout=StringIO(), stderr=StringIO())


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def assert_refused(path, cause, *words):
    before = Path(path).read_bytes()
    with pytest.raises(CommandError, match=cause):
        run(*words, path)
    assert Path(path).read_bytes() == before


@pytest.mark.parametrize("name", ["j.csv", "inner/../j.csv", "soft.csv", "hard.csv", "door/j.csv"])
def test_an_input_is_kept_under_any_name(name):
    Path("inner").mkdir()
    Path("soft.csv").symlink_to("j.csv")
    Path("hard.csv").hardlink_to("j.csv")
    Path("door").symlink_to(".")
    assert_refused(name, "it is the input j.csv", *ANALYSE, "--output")


@pytest.mark.parametrize(
    "words",
    [("profile", "texts"), ("perplexity", "texts"), ("perplexity", "m", "texts"), ("generate", "texts")],
)
def test_a_file_in_an_input_folder_is_kept(words):
    Path("texts/deep").mkdir(parents=True)
    Path("texts/deep/a.csv").write_text("text\nOne sentence.\n")
    assert_refused("texts/deep/a.csv", "in the input folder texts", *words, "--output")


def test_two_outputs_cannot_share_a_file():
    with pytest.raises(CommandError, match="same file"):
        run("profile", "j.csv", "--format", "csv", "--output", "x.svg", "--figure", "./x.svg")


def test_a_study_keeps_its_spec_its_texts_and_the_bundles_that_it_reads():
    write_stimuli(Path("texts.csv"), made_up_texts(3, ["A", "B"], ["only"]))
    Path("s.toml").write_text(SPEC)
    run("study", "create", "s.toml")
    run("study", "open", "s")
    assert_refused("texts.csv", "the input", "study", "export", "s", "--output")
    Visitor(Study.objects.get()).finish()
    for _ in range(2):
        run("study", "bundle", "s", "--output", "b.zip")
    assert_refused("b.zip", "the input", "study", "compare", "b.zip", "s", "--format", "json", "--output")
    assert_refused("b.zip", "the input", "study", "power", "s", "--pilot", "b.zip", "--output")


def test_no_command_replaces_a_backup():
    opened()
    run("backup", "safe.zip")
    assert mode("safe.zip") == 0o600
    assert_refused("safe.zip", "it is a backup", "study", "bundle", "study", "--output")
    assert_refused("safe.zip", "there already", "backup")
    assert_refused(Path("safe.zip").rename("old.csv"), "it is a backup", *ANALYSE, "--output")


@pytest.mark.parametrize("name", ["secret-key", "admin-password", "files/corpora/new.csv"])
def test_the_installations_files_are_kept(name):
    with pytest.raises(CommandError, match="installation's own files"):
        run(*ANALYSE, "--output", settings.HOME / name)


def test_an_export_replaces_an_earlier_one_and_keeps_its_mode_and_links():
    run(*ANALYSE, "--output", "out.csv")
    assert mode("out.csv") == 0o644
    Path("out.csv").write_text("earlier")
    Path("out.csv").chmod(0o640)
    Path("latest.csv").symlink_to("out.csv")
    run(*ANALYSE, "--output", "latest.csv")
    assert "percent" in Path("out.csv").read_text()
    assert (mode("out.csv"), Path("latest.csv").is_symlink()) == (0o640, True)


def test_a_failed_write_leaves_the_old_file_and_no_half_folder():
    with pytest.raises(InputError, match="No space"), writing(Path("j.csv")) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    with pytest.raises(KeyboardInterrupt), writing_folder(Path("model")) as draft:
        (draft / "weights").write_text("half")
        raise KeyboardInterrupt
    assert (list(Path().iterdir()), Path("j.csv").read_text()) == ([Path("j.csv")], JUDGEMENTS)


def test_a_killed_write_leaves_the_old_file_and_a_private_draft():
    program = """
import os, pathlib, workspace.files.outputs
with workspace.files.outputs.writing(pathlib.Path("j.csv"), private=True) as file:
    file.write(b"half" * 10**5)
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    assert (Path("j.csv").read_text(), [*map(mode, Path().glob(".*"))]) == (JUDGEMENTS, [0o600])


def test_devices_and_pipes_are_written_to():
    run(*ANALYSE, "--output", os.devnull)
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        run(*ANALYSE, "--output", "pipe")
        assert b"percent" in pipe.read()
    assert Path(os.devnull).is_char_device() and Path("pipe").is_fifo()


@pytest.mark.parametrize(
    "words", [("payments",), ("invite", "Ada"), ("export", "--table", "subjects")], ids=" ".join
)
def test_lists_of_people_are_private_also_where_they_replace_a_file(words):
    opened()
    Path("old.csv").write_text("earlier")
    for name in ("new.csv", "old.csv"):
        run("study", words[0], "study", *words[1:], "--output", name)
        assert mode(name) == 0o600


def test_the_database_and_redirected_lists_are_private_in_an_open_home(installation):
    installation.home.mkdir(mode=0o755)
    installation.open_study("s", 3, ranking=2)
    database = installation.home / "evalplatform.sqlite3"
    assert mode(database) == 0o600
    database.chmod(0o644)  # as the first release made it
    for more in ([], ["--format", "csv", "--output", "/dev/stdout"]):
        Path("list.csv").write_text("earlier\n")
        Path("list.csv").chmod(0o644)
        with Path("list.csv").open("ab") as file:
            command = [installation.command, "study", "payments", "s", *more]
            subprocess.run(command, env=installation.env, stdout=file, check=True)
        first, second = Path("list.csv").read_text().splitlines()
        assert (first, "outside_id" in second, mode("list.csv")) == ("earlier", True, 0o600)
    assert mode(database) == 0o600
    assert "own files" in installation.attempt(*ANALYSE, "--output", f"{database}-wal").stderr
