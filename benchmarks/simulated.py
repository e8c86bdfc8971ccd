"""Simulated subjects on the logit scale, for benchmarks/inference.py. The product's own are not used."""

from dataclasses import dataclass

import numpy as np

from annotation.analysis.crossed import Floats, Integers
from annotation.design.cells import Grid
from annotation.tasks import TASK_KINDS

POPULATION = 1_000_000  # draws that fix a true rate


@dataclass(frozen=True)
class Layout:
    """Who judges what: an entry for each trial. In a ranking, `system` is the one that is shown first."""

    name: str
    kind: str
    systems: int
    subject: Integers
    item: Integers
    condition: Integers
    system: Integers


def planned(name: str, kind: str, subjects: int, items: int, systems: int, conditions: int) -> Layout:
    """The product's seat plan."""
    grid = Grid(*([str(level) for level in range(size)] for size in (items, systems, conditions)))
    trials = [
        (seat, int(first.item), int(first.condition), int(first.system))
        for seat in range(subjects)
        for first, *_ in TASK_KINDS[kind].plan(grid, seat, name)
    ]
    return Layout(name, kind, systems, *np.array(trials).T)


def crowd(kind: str) -> Layout:
    """150 items of 4 systems, each judged by 3 of 40 subjects. Some are 20 times as keen as others."""
    rng, keenness = np.random.default_rng(0), np.geomspace(1, 20, 40)
    trials = [
        (subject, item, 0, system)
        for item in range(150)
        for system in range(1 if kind == "ranking" else 4)
        for subject in rng.choice(40, 3, replace=False, p=keenness / keenness.sum())
    ]
    return Layout("crowd", kind, 4, *np.array(trials).T)


def layouts() -> list[Layout]:
    return [
        layout
        for kind in ("ranking", "classification")
        for layout in (
            planned("paper", kind, 12, 100, 3, 4),
            planned("small", kind, 6, 30, 2, 1),
            crowd(kind),
        )
    ]


@dataclass(frozen=True)
class Spread:
    """Standard deviations. With `by_system`, each system has such effects of its own on top."""

    subject: float
    item: float
    by_system: bool

    def effects(self, rng: np.random.Generator, kind: str, sd: float, shape: tuple[int, ...]) -> Floats:
        """(subjects or items, systems, runs). An effect on all systems would leave a ranking as it is."""
        own, common = rng.normal(0, sd, shape), rng.normal(0, sd, (shape[0], 1, shape[2]))
        if kind == "ranking":
            return own if self.by_system else common * (np.arange(shape[1]) == 0)[:, None]
        return common + own * self.by_system


def appeals(rng: np.random.Generator, layout: Layout, spread: Spread, runs: int) -> Floats:
    """(trials, systems, runs). A text passes as human if its appeal is high, and ranks follow the appeals."""
    total = (rng.gumbel if layout.kind == "ranking" else rng.logistic)(
        size=(len(layout.item), layout.systems, runs)
    )
    for sd, codes in ((spread.subject, layout.subject), (spread.item, layout.item)):
        total += spread.effects(rng, layout.kind, sd, (codes.max() + 1, layout.systems, runs))[codes]
    return total


def lead(kind: str, appeal: Floats, rivals: slice = slice(1, None)) -> Floats:
    """Over 0 where the first system passes as human, or is ranked above its rivals."""
    return appeal[:, 0] - appeal[:, rivals].max(1) if kind == "ranking" else appeal[:, 0]


def population(rng: np.random.Generator, layout: Layout, spread: Spread) -> Floats:
    """The appeals in trials that each have a new subject and a new item."""
    everyone = np.arange(POPULATION)
    return appeals(rng, Layout("", layout.kind, layout.systems, *[everyone] * 4), spread, 1)
