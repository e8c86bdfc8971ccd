"""The CPU time of a paper-sized study's results page, and how `analyse` grows with the judgements.

python benchmarks/results.py
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from html import unescape
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

SIZES = (100_000, 300_000, 1_000_000)
SYSTEMS, CONDITIONS = ("Gold", "Neural", "Markov"), ("5+5", "5+10", "10+5", "10+10")


def page(folder: Path) -> dict[str, float]:
    """The first visit loads scipy and matplotlib, as the first after a server's start does."""
    os.environ.update(EVALPLATFORM_HOME=str(folder / "home"), DJANGO_SETTINGS_MODULE="evalplatform.settings")
    import django

    django.setup()
    from django.contrib.auth import get_user_model
    from django.test import Client

    from annotation.definition import find_study
    from workspace.admin import admin_url

    client, seconds = Client(headers={"host": "127.0.0.1"}), {}
    client.force_login(
        get_user_model().objects.update_or_create(username="timer", is_superuser=True, is_staff=True)[0]
    )
    for visit in ("first", "later"):
        start = time.process_time()
        images = re.findall(
            r'<img src="([^"]+)"', client.get(admin_url(find_study("filled"), "results")).text
        )
        seconds[f"{visit} page"] = time.process_time() - start
        if [client.get(unescape(image)).status_code for image in images] != [200] * 4:
            raise RuntimeError("The page's figures did not load.")
        seconds[f"{visit} page with its 4 figures"] = time.process_time() - start
    return seconds


def make_study(folder: Path) -> None:
    cells = (
        f"{item},{system},{c},text {item} {system} {c}\n"
        for item in range(100)
        for system in SYSTEMS
        for c in CONDITIONS
    )
    (folder / "texts.csv").write_text("item,system,condition,text\n" + "".join(cells))
    tasks = "".join(f'[[tasks]]\nkind = "{kind}"\nsubjects = 12\n' for kind in ("ranking", "classification"))
    (folder / "study.toml").write_text(
        f'slug = "paper"\ntitle = "Paper"\nstimuli = "texts.csv"\ngold = "Gold"\n{tasks}'
    )
    for words in (["create", "study.toml"], ["simulate", "paper", "--as", "filled"]):
        command = [str(Path(sys.executable).with_name("evalplatform")), "study", *words]
        environment = os.environ | {"EVALPLATFORM_HOME": str(folder / "home")}
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def write_judgements(path: Path, task: str, size: int) -> None:
    """Subjects of 100 trials each. The items grow with them, so that each keeps about 30 trials."""
    rng, trials = np.random.default_rng(0), size // (3 if task == "ranking" else 1)
    with path.open("w") as file:
        file.write("subject,item,system,condition,position,answer\n")
        for trial, order in enumerate(rng.random((trials, 2, 3)).argsort().tolist()):
            subject, item = trial // 100, trial % (trials // 30)
            if task == "ranking":
                own = zip(SYSTEMS, *order, strict=True)
                file.writelines(
                    f"{subject},{item},{s},{CONDITIONS[subject % 4]},{p + 1},{r + 1}\n" for s, p, r in own
                )
            else:
                answer, system = ("yes", "no", "cant_tell")[order[0][0]], SYSTEMS[order[1][0]]
                file.write(f"{subject},{item},{system},{CONDITIONS[(trial + subject) % 4]},1,{answer}\n")


def analysis(path: Path) -> dict[str, float]:
    import scipy.sparse.csgraph
    import scipy.special  # noqa: F401  (loading is not timed)

    from annotation.analysis.outside import analyse

    start = time.process_time()
    report = analyse(path, path.stem, gold="Gold")
    read = time.process_time()
    report.as_json()
    return {
        "reading": read - start,
        "statistics": time.process_time() - read,
        "all": time.process_time() - start,
    }


def in_a_process(path: Path, rounds: int) -> dict[str, float]:
    command = [sys.executable, __file__, "--side", str(path)]
    found = [json.loads(subprocess.check_output(command)) for _ in range(rounds)]
    return {name: median(one[name] for one in found) for name in found[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--side", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        print(json.dumps((page if options.side.is_dir() else analysis)(options.side)))
        return
    with TemporaryDirectory() as name:
        make_study(folder := Path(name))
        for what, seconds in in_a_process(folder, options.rounds).items():
            print(f"{what}: {seconds:.2f} s of CPU")
        for task in ("ranking", "classification"):
            least = None
            for size in SIZES:
                write_judgements(path := folder / f"{task}.csv", task, size)
                found = in_a_process(path, options.rounds)
                least = least or found["all"]
                parts = ", ".join(f"{what} {seconds:.1f} s" for what, seconds in found.items())
                print(f"{task}, {size:,} judgements: {parts}; {found['all'] / least:.1f}x", flush=True)


if __name__ == "__main__":
    main()
