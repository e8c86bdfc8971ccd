"""Simulated subjects on the logit scale, for benchmarks/inference.py. The product's own are not used."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from annotation.design.grid import Grid
from annotation.stats.arrays import Floats, Integers
from annotation.tasks.registry import TASK_KINDS

KINDS = ("ranking", "pairwise", "classification", "rating", "label")
CONTESTS = ("ranking", "pairwise")
LEVELS = {"classification": 0.8, "label": 1.6, "rating": 0.5}  # of appeal, so that rates are off centre
LIKERT_STEPS = np.array([-3, -1, 1, 3])
MOST_UNITS = 100  # subjects or items in a design


@dataclass(frozen=True)
class Spread:
    """Standard deviations of subjects and of items, alike for all systems and by system."""

    common: float
    by_system: float


@dataclass(frozen=True)
class World:
    """The subjects and items of one run. Their effects are (units, systems)."""

    leniency: Floats
    ease: Floats
    subjects: Floats
    items: Floats

    @classmethod
    def drawn(cls, rng: np.random.Generator, spread: Spread, size: int = MOST_UNITS) -> "World":
        leniency, ease = rng.normal(0, 1, (2, size))
        effects = (
            spread.common * common[:, None] + rng.normal(0, spread.by_system, (size, 4))
            for common in (leniency, ease)
        )
        return cls(leniency, ease, *effects)


@dataclass(frozen=True)
class Trials:
    """The trials of one run, as arrays of codes."""

    subject: Integers
    item: Integers
    condition: Integers
    shown: Integers  # (trials, texts): the systems

    def where(self, chosen: np.ndarray) -> "Trials":
        return Trials(self.subject[chosen], self.item[chosen], self.condition[chosen], self.shown[chosen])


@dataclass(frozen=True)
class Design:
    """A rule for who judges what, which may depend on how lenient subjects are and how easy items are."""

    trials: Callable[[np.random.Generator, World, str, int], Trials]
    subsets: bool = False  # whether rankings hold three of four systems, and not all of three
    conditions: tuple[float, ...] = (0,)  # what each adds to the appeal
    raters: str = "random"
    size: int = 3  # systems

    def systems(self, kind: str) -> int:
        return 4 if self.subsets and kind == "ranking" else self.size


def _texts(kind: str) -> int:
    return {"ranking": 3, "pairwise": 2}.get(kind, 1)


def _crossed(subjects: int, items: int) -> tuple[Integers, Integers]:
    return np.repeat(np.arange(subjects), items), np.tile(np.arange(items), subjects)


def _dealt(
    rng: np.random.Generator, subject: Integers, item: Integers, odds: np.ndarray, kind: str
) -> Trials:
    """Give each trial systems that are drawn by their (trials, systems) odds."""
    order = np.argsort(rng.exponential(size=odds.shape) / np.maximum(odds, 1e-12), axis=1)
    return Trials(subject, item, 0 * item, order[:, : _texts(kind)])


def _every_version(subject: Integers, item: Integers, kind: str) -> Trials:
    """Have the subject judge each of the item's texts, or each of its pairs."""
    versions = {"ranking": [[0, 1, 2]], "pairwise": [[0, 1], [2, 0], [1, 2]]}.get(kind, [[0], [1], [2]])
    subject, item = (np.repeat(codes, len(versions)) for codes in (subject, item))
    return Trials(subject, item, 0 * item, np.tile(versions, (len(item) // len(versions), 1)))


@cache
def planned(kind: str, subjects: int, items: int, systems: int, conditions: int) -> Trials:
    """Return the product's seat plan."""
    grid = Grid(*([str(level) for level in range(size)] for size in (items, systems, conditions)))
    plan = [
        (seat, trial)
        for seat in range(subjects)
        for trial in TASK_KINDS[kind].rules().plan(grid, seat, "seed")
    ]
    codes = np.array([(seat, int(trial[0].item), int(trial[0].condition)) for seat, trial in plan]).T
    return Trials(
        codes[0], codes[1], codes[2], np.array([[int(c.system) for c in trial] for _, trial in plan])
    )


def _paper(rng: np.random.Generator, world: World, kind: str, systems: int) -> Trials:
    return planned(kind, 12, 100, systems, 4)


def _lenient(rng: np.random.Generator, world: World, kind: str, systems: int) -> Trials:
    subject, item = _crossed(16, 40)
    odds = np.where(world.leniency[subject, None] > 0, [3, 1, 2, 2], [1, 3, 2, 2])
    return _dealt(rng, subject, item, odds[:, :systems], kind)


def _easy(rng: np.random.Generator, world: World, kind: str, systems: int) -> Trials:
    subject, item = _crossed(12, 48)
    odds = np.where(world.ease[item, None] > 0, [2, 1, 1, 1], [0, 1, 1, 1])
    return _dealt(rng, subject, item, odds[:, :systems], kind)


def _partly_shared(rng: np.random.Generator, world: World, kind: str, systems: int) -> Trials:
    subject, item = _crossed(12, 60)
    odds = np.column_stack([item < 40, item >= 20, item >= 0, item >= 0])
    return _dealt(rng, subject, item, odds[:, :systems], kind).where(rng.random(len(item)) < 0.6)


def _heavy(rng: np.random.Generator, world: World, kind: str, systems: int) -> Trials:
    each = _every_version(np.zeros(60, np.intp), np.arange(60), kind)
    keenness = np.geomspace(1, 100, 30)
    subject = np.argsort(rng.exponential(size=(len(each.item), 30)) / keenness, axis=1)[:, :3]
    return replace(each.where(np.repeat(np.arange(len(each.item)), 3)), subject=subject.ravel())


def _drop_outs(rng: np.random.Generator, world: World, kind: str, systems: int) -> Trials:
    trials = planned(kind, 12, 48, systems, 1)
    done = np.where(rng.random(12) < 0.6, rng.integers(2, 30, 12), 48)
    return trials.where(np.arange(len(trials.item)) % 48 < done[trials.subject])


def _lopsided(rng: np.random.Generator, world: World, kind: str, systems: int) -> Trials:
    subject, item = _crossed(12, 40)
    condition = rng.integers(0, 2, len(item))
    odds = np.where(condition[:, None] == 0, [4, 1, 2.5, 2.5], [1, 4, 2.5, 2.5])
    return replace(_dealt(rng, subject, item, odds[:, :systems], kind), condition=condition)


def _panel(raters: int) -> Callable[[np.random.Generator, World, str, int], Trials]:
    return lambda rng, world, kind, systems: _every_version(*_crossed(raters, 40), kind)


DESIGNS = {
    "paper": Design(_paper, conditions=(0.3, 0.1, -0.1, -0.3)),
    "lenient raters": Design(_lenient, subsets=True),
    "easy items": Design(_easy, subsets=True),
    "partly shared items": Design(_partly_shared, subsets=True),
    "heavy workloads": Design(_heavy),
    "drop-outs": Design(_drop_outs),
    "lopsided conditions": Design(_lopsided, subsets=True, conditions=(0.8, -0.8)),
    **{f"{raters} raters": Design(_panel(raters)) for raters in (5, 4, 3, 2)},
    "3 raters, fixed": Design(_panel(3), raters="fixed"),
    "1 rater": Design(_panel(1), raters="fixed"),
}


def noise(rng: np.random.Generator, kind: str, shape: tuple[int, ...]) -> Floats:
    """Draw noise that is logistic for one text, or for the difference of two side by side."""
    return (rng.gumbel if kind in CONTESTS else rng.logistic)(size=shape)


def scores_of(kind: str, appeal: Floats) -> Floats:
    """From (trials, texts) appeals, return ranks, ratings, or 1 for passing or a right label."""
    if kind in CONTESTS:
        return (1 + (appeal[:, None, :] > appeal[:, :, None]).sum(2)).astype(float)
    return (1 + np.searchsorted(LIKERT_STEPS, appeal) if kind == "rating" else appeal > 0).astype(float)


def answered(rng: np.random.Generator, kind: str, world: World, trials: Trials, means: Floats) -> Floats:
    """Return the (trials, texts) scores. `means` is each system's appeal in each condition."""
    effects = (
        world.subjects[trials.subject[:, None], trials.shown]
        + world.items[trials.item[:, None], trials.shown]
    )
    appeal = means[trials.shown, trials.condition[:, None]] + effects + noise(rng, kind, trials.shown.shape)
    return scores_of(kind, appeal)


def true_values(kind: str, appeal: Floats) -> tuple[float, float]:
    """From many (trials, systems) appeals, return the first system's measure, and its lead over the next."""
    scores = scores_of(kind, appeal)
    first, second = scores[:, 0].mean(), scores[:, 1].mean()
    if kind in CONTESTS:
        wins = 100 * (appeal[:, 0] > appeal[:, 1]).mean()
        return first if kind == "ranking" else 100 - 200 * (first - 1) / (appeal.shape[1] - 1), wins
    return (first, first - second) if kind == "rating" else (100 * first, 100 * (first - second))
