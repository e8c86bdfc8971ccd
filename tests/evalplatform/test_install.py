import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

import pytest

from tests.installation import Installation
from tests.services import eventually
from tests.visitors import HttpVisitor

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def test_the_wheel_serves_a_study_from_its_own_files(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    with Installation(tmp_path) as installation:
        installation.env["PYTHONPATH"] = str(tmp_path / "site")  # ahead of the checkout
        code = "from django.conf import settings; print(settings.TEMPLATES[0]['DIRS'][0])"
        assert installation.run("shell", "-v0", "-c", code).strip() == str(
            tmp_path / "site/evalplatform/templates"
        )
        installation.open_study("s", 2, ranking=1)
        installation.serve()
        assert HttpVisitor(f"{installation.url}/s/s/").finish().code
        script = urllib.request.urlopen(f"{installation.url}/static/annotation/ranking.js")
        assert script.read() == (tmp_path / "site/annotation/static/annotation/ranking.js").read_bytes()


def test_the_demo_builds_a_real_study_once_and_its_answers_reach_the_tables(installation):
    def start(run):
        demo = installation.start("demo", "--port", installation.port)
        eventually(
            lambda: demo.poll() is not None or installation.log.read_text().count("Password: ") == run, 1200
        )
        return demo

    for run in (1, 2):
        demo = start(run)
        assert f"Subjects: {installation.url}/s/demo/" in installation.log.read_text()
        assert HttpVisitor(f"{installation.url}/s/demo/").finish().code
        demo.terminate()
        demo.wait()
    assert installation.log.read_text().count(f"Password: {installation.password}") == 2
    assert len(installation.run("job", "list").splitlines()) == 1
    assert [len(row["text"].split()) for row in installation.table("demo", "stimuli")] == [
        10,
        15,
        15,
        20,
    ] * 300
    totals = {"ranking": 0, "classification": 0}
    for row in installation.table("demo", "counts"):
        totals[row["task"]] += int(row["count"]) * (row["condition"] == "all")
    assert totals == {"ranking": 300, "classification": 100}
    assert [
        len(row["value"]) for row in installation.table("demo", "systems") if row["setting"] == "revision"
    ] == [40]
