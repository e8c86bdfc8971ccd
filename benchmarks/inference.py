"""How often intervals cover, how often a difference is found where there is none, and whether power holds.

python benchmarks/inference.py [--runs 1000] [--cells FILE.csv]
"""

import argparse
import csv
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass, fields
from functools import partial
from itertools import combinations, islice, product
from pathlib import Path
from statistics import fmean as mean

import numpy as np
from scipy.stats import binomtest
from simulated import Layout, Spread, appeals, layouts, lead, population

from annotation.analysis.assumptions import Assumptions
from annotation.analysis.comparisons import corrected
from annotation.analysis.crossed import Floats
from annotation.analysis.estimates import Observations, share
from annotation.analysis.judgements import Judgements
from annotation.analysis.power import Simulation
from annotation.analysis.statistics import compared, statistics_class
from annotation.design.cells import Grid
from annotation.design.seats import plan_seat
from annotation.design.spec import StudySpec, parse_spec

KINDS = ("ranking", "classification", "pairwise", "rating")
RATES = (0.1, 0.3, 0.5, 0.7, 0.9)
DEVIATIONS = (0, 0.5, 1)
SPREADS = [
    Spread(s, i, own) for s, i, own in product(DEVIATIONS, DEVIATIONS, (False, True)) if s or i or not own
]
CONDITION_LOGITS = np.array([0.3, 0.1, -0.1, -0.3])


@dataclass(frozen=True)
class Cell:
    design: str
    task: str
    subject_sd: float
    item_sd: float
    by_system: bool
    rate: float
    measure: str  # the coverage of a percentage, pooled or in one condition; or false findings
    ours: float
    binomial: float | None = None

    @property
    def row(self) -> tuple[str, str, str]:
        return self.design, self.task, self.measure


def observed(layout: Layout, scores: np.ndarray, system: int = 0) -> Observations:
    found = Observations(layout.subject, layout.item, layout.condition, scores * 1.0)
    return found if layout.kind == "ranking" else found.where(layout.system == system)


def covered(found: Observations, truth: float) -> tuple[float, float]:
    """By our interval and by Wilson's binomial one, in percent."""
    ours = mean(one.low <= truth <= one.high for one in share(found))  # type: ignore[operator]
    counts, times = np.unique(found.scores.sum(0).astype(int), return_counts=True)
    ends = [binomtest(count, len(found)).proportion_ci(method="wilson") for count in counts]
    return 100 * ours, 100 * np.average([low <= truth <= high for low, high in ends], weights=times)


def false_findings(layout: Layout, appeal: Floats, bar: float) -> float:
    """The percentage of runs in which any pair of equal systems is significant."""
    pairs = [
        compared(
            [observed(layout, appeal[:, a] > appeal[:, b])]
            if layout.kind == "ranking"
            else [observed(layout, appeal[:, system] > bar, system) for system in (a, b)]
        )
        for a, b in combinations(range(layout.systems), 2)
    ]
    families = (corrected(dict(enumerate(run))) for run in zip(*pairs, strict=True))
    return 100 * mean(any(one.is_clear for one in family.values()) for family in families)


def cells(rng: np.random.Generator, runs: int) -> Iterator[Cell]:
    for layout, spread in product(layouts(), SPREADS):
        everyone = lead(layout.kind, population(rng, layout, spread))
        shifts = CONDITION_LOGITS if layout.condition.any() else np.zeros(1)
        for rate in RATES:
            bar = float(np.quantile(everyone, 1 - rate))
            cell = partial(
                Cell, layout.name, layout.kind, spread.subject, spread.item, spread.by_system, rate
            )
            truths = np.array([(everyone + shift > bar).mean() for shift in shifts])
            appeal = appeals(rng, layout, spread, runs)
            found = observed(layout, lead(layout.kind, appeal) + shifts[layout.condition, None] > bar)
            yield cell("pooled", *covered(found, truths[found.conditions].mean()))
            if len(shifts) > 1:
                yield cell("condition", *covered(found.where(found.conditions == 1), truths[1]))
            if layout.kind != "ranking" or rate == 0.5:  # equal systems are ranked at one rate only
                yield cell("false", false_findings(layout, appeal, bar))


def report(found: list[Cell]) -> None:
    print("| Design | Task | Percentage | Cells | Mean | Lowest | Highest at 0.5 | Binomial: mean | Lowest |")
    covering = [cell for cell in found if cell.measure != "false"]
    for key in dict.fromkeys(cell.row for cell in covering):
        own = [cell for cell in covering if cell.row == key]
        ours, binomial = [c.ours for c in own], [c.binomial or 0 for c in own]
        half = max(c.ours for c in own if c.subject_sd == c.item_sd == 0.5)
        figures = (f"{n:.1f}" for n in (mean(ours), min(ours), half, mean(binomial), min(binomial)))
        print("|", " | ".join([*key, str(len(own)), *figures]), "|")
    print(
        f"All {len(covering)} cells: {mean(c.ours for c in covering):.1f}, "
        f"binomial {mean(c.binomial or 0 for c in covering):.1f}"
    )
    print("| Design | Task | Cells | False findings: mean | Highest |")
    for key in dict.fromkeys(cell.row for cell in found if cell.measure == "false"):
        ours = [cell.ours for cell in found if cell.row == key]
        print(f"| {key[0]} | {key[1]} | {len(ours)} | {mean(ours):.1f} | {max(ours):.1f} |")


def analysed(
    rng: np.random.Generator, spec: StudySpec, grid: Grid, sd: float, difference: float
) -> Iterator[dict]:
    """The whole analysis's pairs, in study after study. Two systems differ, and others lie between."""
    [task], spread = spec.tasks, Spread(sd, sd, True)
    trials = [
        (seat, trial) for seat in range(task.subjects) for trial in plan_seat(spec, task, grid, seat).trials
    ]
    contest = task.kind in ("ranking", "pairwise")
    codes = np.array([(seat, int(trial[0].item), 0, 0) for seat, trial in trials]).T
    layout = Layout("", "ranking" if contest else "classification", len(grid.systems), *codes)
    everyone = lead(layout.kind, population(rng, layout, spread), slice(1, 2))
    gap = float(np.quantile(everyone, 0.5 + difference / 200))
    shifts = np.array([1, -1, *[0] * (layout.systems - 2)]) * (gap / 2 if contest else gap)
    steps = everyone.std() * np.array([-1.5, -0.5, 0.5, 1.5])  # between the five points of a rating
    answering: dict[str, Callable[[list[float]], Iterable[object]]] = {
        "ranking": lambda own: (1 + sum(other > one for other in own) for one in own),
        "pairwise": lambda own: ("win" if one == max(own) else "loss" for one in own),
        "classification": lambda own: ("no" if one > 0 else "yes" for one in own),
        "rating": lambda own: (1 + bisect(steps, one) for one in own),
    }
    while True:
        appeal = (appeals(rng, layout, spread, 1)[:, :, 0] + shifts).tolist()
        rows = [
            (seat, *cell, str(answer), "", 0)
            for (seat, trial), own in zip(trials, appeal, strict=True)
            for cell, answer in zip(
                trial, answering[task.kind]([own[int(c.system)] for c in trial]), strict=True
            )
        ]
        judgements = Judgements.of(rows, grid.systems, grid.conditions, task.rules.answers(layout.systems))
        yield statistics_class(task.kind)(judgements, task.means_machine).pairs


def powers(rng: np.random.Generator, runs: int, kinds: Iterable[str]) -> None:
    print("| Design | Task | Deviations | False findings | Difference, predicted and reached power |")
    sizes = {"paper": (12, 100, 3, 4), "small": (6, 30, 2, 1)}
    for (name, (subjects, *shape)), kind, sd in product(sizes.items(), kinds, DEVIATIONS):
        task = {"kind": kind, "subjects": subjects}
        spec = parse_spec({"slug": "power", "title": "Power", "stimuli": "none", "tasks": [task]})
        grid = Grid(*([str(level) for level in range(size)] for size in shape))
        assumed = Assumptions(subject_sd=sd, item_sd=sd, subject_by_system_sd=sd, item_by_system_sd=sd)
        simulation = Simulation(spec, spec.tasks[0], grid, subjects, assumed)
        equal = islice(analysed(rng, spec, grid, sd, 0), runs)
        figures = [f"{100 * mean(any(one.is_clear for one in pairs.values()) for pairs in equal):.1f}"]
        least = simulation.detectable() or 90
        for difference in (round(least * 2 / 3), least):
            studies = islice(analysed(rng, spec, grid, sd, difference), runs)
            reached = 100 * mean(pairs["0", "1"].is_clear for pairs in studies)
            figures.append(f"{difference:g}: {simulation.power(difference):.1f}, {reached:.1f}")
        print(f"| {name} | {kind} | {sd} | {' | '.join(figures)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=1000, help="of each cell")
    parser.add_argument("--seed", type=int, default=2020)
    parser.add_argument("--cells", type=Path, metavar="FILE.csv", help="write every cell there")
    parser.add_argument("--only-power", nargs="*", choices=KINDS, help="of these tasks, or of all")
    options = parser.parse_args()
    powers(np.random.default_rng(options.seed), options.runs, options.only_power or KINDS)
    if options.only_power is not None:
        return
    found = list(cells(np.random.default_rng(options.seed), options.runs))
    report(found)
    if options.cells:
        with options.cells.open("w", newline="") as file:
            csv.writer(file).writerows([[field.name for field in fields(Cell)], *map(astuple, found)])


if __name__ == "__main__":
    main()
