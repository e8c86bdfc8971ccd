from threading import Event

import pytest

from tests.worker.watching import probe, state
from worker.runner import run


@pytest.mark.django_db(transaction=True)
def test_a_job_runs_where_no_name_is_a_folder(tmp_path, monkeypatch):
    (tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HOME", "hub")
    job = probe("look")
    run(job.pk, Event())
    assert (state(job), job.log.splitlines()[-1]) == ("done", f"[] {tmp_path / 'hub'}")


def test_a_job_finds_a_home_and_a_database_that_are_named_relatively(installation, corpus_file):
    installation.env |= {"EVALPLATFORM_HOME": "home", "DATABASE_URL": "sqlite:///a%20b.sqlite3"}
    installation.run("model", "markov", "chain", corpus_file.name, "--held-out", 10)
    assert ((installation.folder / "a b.sqlite3").exists(), any(installation.home.rglob("chain.npz"))) == (
        True,
        True,
    )
