"""Judgements by simulated subjects, as DataFrames."""

import numpy as np
import pandas as pd

from annotation.design.grid import Grid
from annotation.external.analyse import analyse
from annotation.spec.seat_plan import plan_seat
from tests.factories import ready_made_spec

LENGTHS = ["5+5", "5+10", "10+5", "10+10"]


def simulated(
    kind, subjects=6, items=12, quality=None, conditions=("all",), sd=0.0, seed=0, shift=None, **options
):
    """`shift(system, condition, position)` adds to a text's naturalness. `sd` is of subjects' tastes."""
    quality = quality or {"A": 1, "B": 0, "C": -1}
    spec = ready_made_spec(tasks=[{"kind": kind, "subjects": subjects, **options}], seed=seed)
    [task], rng, rows = spec.tasks, np.random.default_rng(seed), []
    grid = Grid([f"i{n}" for n in range(items)], list(quality), conditions)
    for seat in range(subjects):
        taste = {system: rng.normal(mean, sd) for system, mean in quality.items()}
        for number, trial in enumerate(plan_seat(spec, task, grid, seat).trials):
            seems = [
                rng.normal(taste[cell.system], 1.7)
                + (shift(cell.system, cell.condition, place) if shift else 0)
                for place, cell in enumerate(trial, 1)
            ]
            answers = task.rules.simulate(seems, task.means_machine)
            rows += [
                (f"s{seat}", *c, number, p, a) for p, (c, a) in enumerate(zip(trial, answers, strict=True), 1)
            ]
    return pd.DataFrame(
        rows, columns=["subject", "item", "system", "condition", "trial", "position", "answer"]
    )


def table(frame, kind, name, by=None, **options):
    found = analyse(frame, kind, **options).frame(name)
    return found.set_index(by or found.columns[0])
