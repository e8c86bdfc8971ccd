"""How the CPU time of opening a study grows with its items and seats.

python benchmarks/opening.py
"""

import os
import time
from tempfile import TemporaryDirectory

import django
from hosting import SYSTEMS, made_up_text

SIZES = ((2_000, 200), (20_000, 2_000))  # items, and seats
TRIALS = 30


def seconds_to_open(kind: str, items: int, seats: int) -> float:
    from annotation.design.grid import Cell, Texts
    from annotation.spec.study import parse_spec
    from annotation.studies.drafts import create_study
    from annotation.studies.lifecycle import open_study
    from workspace.teams.access import default_team

    task = {"kind": kind, "subjects": seats, "items_per_subject": TRIALS}
    spec = parse_spec({"slug": f"{kind}-{items}", "title": "Texts", "stimuli": "texts.csv", "tasks": [task]})
    texts = {Cell(str(n), system, "all"): made_up_text(n, system) for n in range(items) for system in SYSTEMS}
    study = create_study(default_team(), spec, Texts(texts))
    start = time.process_time()
    open_study(study)
    return time.process_time() - start


def main() -> None:
    with TemporaryDirectory() as home:
        os.environ.update(EVALPLATFORM_HOME=home, DJANGO_SETTINGS_MODULE="evalplatform.settings")
        os.environ.pop("DATABASE_URL", None)
        django.setup()
        from evalplatform.maintenance.schema import migrate

        migrate()
        for kind in ("ranking", "classification", "pairwise"):
            small, large = (seconds_to_open(kind, *size) for size in SIZES)
            print(f"{kind}: {small:.2f} s, and {large:.2f} s for ten times the size: {large / small:.1f}x")


if __name__ == "__main__":
    main()
