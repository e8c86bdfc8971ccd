"""Power, by simulating a task's own seat plan and testing it as the results are tested.

Choices follow a normal noise that is as wide as the logistic, so the deviations read as logits.
Ratings keep more than the noise's sign, so its shape matters there, and it is logistic itself.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

import numpy as np
import scipy

from annotation.analysis.assumptions import Assumptions
from annotation.analysis.comparisons import corrected
from annotation.analysis.crossed import Floats, Integers, combined
from annotation.analysis.estimates import ALPHA, Observations
from annotation.analysis.judgements import Judgements
from annotation.analysis.measures import LeftOut
from annotation.analysis.statistics import compared, statistics_class
from annotation.design.cells import Grid
from annotation.design.seats import plan_seat
from annotation.design.spec import StudySpec, TaskSpec

NOISE = 1.7
LOGISTIC_SCALE = 3**0.5 / np.pi  # at a standard deviation of 1
SCALE_WIDTH = 4  # of a rating scale, in the ratings' standard deviations
DRAWS = 1_000_000  # simulated at once
MOST_FOLLOWED = 5  # systems, for which Holm's steps are taken
MOST_RUNS = 2000
MOST_SUBJECTS = 10_000
SEARCHED_JUDGEMENTS = 100_000  # past these, more subjects are not tried


@dataclass(frozen=True)
class Effort:
    draws: int
    fewest_runs: int
    most_judgements: int


THOROUGH, QUICK = Effort(8_000_000, 500, 600_000), Effort(2_000_000, 100, 120_000)


class Simulation:
    """The first two systems differ, and any others lie midway between them."""

    def __init__(
        self,
        spec: StudySpec,
        task: TaskSpec,
        grid: Grid,
        subjects: int,
        assumed: Assumptions,
        effort: Effort = THOROUGH,
    ) -> None:
        if len(grid.systems) < 2:
            raise LeftOut("there is only one system")
        size = subjects * sum(map(len, plan_seat(spec, task, grid, 0).trials))
        if size > effort.most_judgements:
            raise LeftOut(f"the plan has over {effort.most_judgements:,} judgements")
        self._seed, self._assumed, self._systems = spec.seed, assumed, len(grid.systems)
        self._kind, self._points = statistics_class(task.kind), len(task.rules.answers(2))
        self.rate = 50 if self._kind.side_by_side or self._kind.graded else assumed.rate
        rows = [
            (seat, *cell, "", number, 0)
            for seat in range(subjects)
            for number, trial in enumerate(plan_seat(spec, task, grid, seat).trials)
            for cell in trial
        ]
        self._plan = Judgements.of(rows, grid.systems, grid.conditions, [])
        # (trials, systems): which judgement is that system's, or -1
        self._places = np.full((self._plan.trial.max() + 1, self._systems), -1)
        self._places[self._plan.trial, self._plan.system.codes] = np.arange(size)
        self.runs = int(np.clip(effort.draws // size, effort.fewest_runs, MOST_RUNS))
        self._kept = list(self._appeals()) if self.runs * size <= effort.draws else None

    @cached_property
    def _effects(self) -> list[tuple[float, Integers]]:
        """Each one's standard deviation, and which judgements share it."""
        assumed, plan = self._assumed, self._plan
        effects = [
            (assumed.subject_by_system_sd, combined(plan.subject.codes, plan.system.codes)),
            (assumed.item_by_system_sd, combined(plan.item.codes, plan.system.codes)),
        ]
        if not self._kind.side_by_side:  # there, effects on both texts cancel
            effects += [(assumed.subject_sd, plan.subject.codes), (assumed.item_sd, plan.item.codes)]
        return effects

    def _deviations(self) -> tuple[float, float]:
        """Of all the effects together, and of the noise. Side by side, two texts make up the noise."""
        noise = NOISE / 2**0.5 if self._kind.side_by_side else NOISE
        return math.hypot(*(sd for sd, _ in self._effects)), noise

    def _appeals(self) -> Iterator[Floats]:
        """(judgements, runs), standardised. Every difference has the same draws, so power is smooth."""
        rng, size = np.random.default_rng(self._seed), len(self._plan)
        (shared, noise), at_once = self._deviations(), max(DRAWS // size, 1)
        draw, scale = (rng.logistic, noise * LOGISTIC_SCALE) if self._kind.graded else (rng.normal, noise)
        for start in range(0, self.runs, at_once):
            runs = min(at_once, self.runs - start)
            effects = [rng.normal(0, sd, (codes.max() + 1, runs))[codes] for sd, codes in self._effects]
            yield sum(effects, draw(0, scale, (size, runs))) / math.hypot(shared, noise)

    def _shifts(self, rates: Sequence[float]) -> Floats:
        """What to add to the appeals, for those percentages of them to be over 0."""
        shares = np.clip(rates, 1e-6, 100 - 1e-6) / 100
        if not self._kind.graded:
            return scipy.special.ndtri(shares) / (2**0.5 if self._kind.side_by_side else 1)
        shared, noise = self._deviations()
        shifts, effects = (
            np.linspace(-6, 6, 601),
            shared * scipy.special.ndtri(np.linspace(0.005, 0.995, 100)),
        )
        logits = (shifts[:, None] * math.hypot(shared, noise) + effects) / (noise * LOGISTIC_SCALE)
        return np.interp(shares, scipy.special.expit(logits).mean(1), shifts)

    @property
    def widest(self) -> float:
        return 2 * min(self.rate, 100 - self.rate)

    def rates(self, difference: float) -> tuple[float, float]:
        return self.rate + difference / 2, self.rate - difference / 2

    def described(self, difference: float) -> str:
        rates = self.rates(difference)
        if self._kind.graded:
            gap = np.ptp(self._shifts(rates))
            return f"{difference:g} points (means {gap:.2f} standard deviations apart)"
        return "{:g} points ({}rates of {:.3g}% and {:.3g}%)".format(
            difference, "win " if self._kind.side_by_side else "", *rates
        )

    def power(self, difference: float) -> float:
        """The percentage of runs that find the difference, which is in points."""
        if difference > self.widest:
            raise LeftOut(f"around a rate of {self.rate:g}%, no difference is over {self.widest:g} points")
        rates = [*self.rates(difference), *[self.rate] * (self._systems - 2)]
        shifts = self._shifts(rates)[self._plan.system.codes, None]
        return 100 * sum(self._found(appeal + shifts) for appeal in self._kept or self._appeals()) / self.runs

    def _found(self, appeal: Floats) -> int:
        first, *others = combinations(range(self._systems), 2)
        tests = compared(self._sides(appeal, *first))
        p, strictest = np.array([1 if one.p is None else one.p for one in tests]), ALPHA / (1 + len(others))
        # Only in between do the other pairs decide. Among many, they seldom change anything.
        unsure = np.flatnonzero((p >= strictest) & (p < ALPHA) & (self._systems <= MOST_FOLLOWED))
        rest = [compared(self._sides(appeal[:, unsure], *pair)) for pair in others] if len(unsure) else []
        families = (dict(enumerate(run)) for run in zip([tests[n] for n in unsure], *rest, strict=True))
        return int((p < strictest).sum()) + sum(corrected(family)[0].is_clear for family in families)

    def _sides(self, appeal: Floats, first: int, second: int) -> list[Observations]:
        own = [self._places[:, system] for system in (first, second)]
        if self._kind.side_by_side and not (self._kind.indirect and self._systems > 2):
            a, b = (rows[(own[0] >= 0) & (own[1] >= 0)] for rows in own)
            return [self._plan.scored((appeal[a] > appeal[b]).astype(float), a)]
        own = [rows[rows >= 0] for rows in own]
        return self._kind.for_contrast(
            [self._plan.scored(self._scores(appeal, rows), rows) for rows in own], [1, -1]
        )

    def _scores(self, appeal: Floats, rows: Integers) -> Floats:
        if self._kind.side_by_side:  # in an even plan, wins tell as much as the strengths do
            return (appeal[rows] > appeal[rows ^ 1]).astype(float)  # a pair's texts are neighbours
        if not self._kind.graded:
            return (appeal[rows] > 0).astype(float)
        scores = np.clip(0.5 + appeal[rows] / SCALE_WIDTH, 0, 1)
        return np.round(scores * (self._points - 1)) / (self._points - 1) if self._points else scores

    def detectable(self) -> float | None:
        """The least difference, to half a point, that is found with the power asked for."""
        steps = [half / 2 for half in range(1, int(2 * self.widest) + 1)]
        place = bisect_left(steps, self._assumed.power, key=self.power)
        return steps[place] if place < len(steps) else None


def subjects_for(spec: StudySpec, task: TaskSpec, grid: Grid, assumed: Assumptions) -> tuple[int, float]:
    """The fewest, in whole rounds, that reach the power, and their power. Failing that, the most tried."""
    step, each = task.rules.full_round(grid), sum(map(len, plan_seat(spec, task, grid, 0).trials))
    most = (
        max(
            min(MOST_SUBJECTS, SEARCHED_JUDGEMENTS // each),
            assumed.subjects or task.subjects,
            step,
        )
        // step
    )

    @cache
    def power(rounds: int) -> float:
        return Simulation(spec, task, grid, rounds * step, assumed).power(assumed.difference)

    low, high = 1, 1
    while power(high) < assumed.power and high < most:
        low, high = high + 1, min(2 * high, most)
    if power(high) >= assumed.power:
        high = bisect_left(range(high), assumed.power, low, key=power)
    return high * step, power(high)
