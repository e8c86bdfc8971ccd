"""Power, by simulating a task's own seat plan and testing it as the results are tested.

Answers follow a normal noise that is as wide as the logistic, so the deviations read as logits.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from math import comb

import numpy as np
import scipy

from annotation.analysis.assumptions import Assumptions
from annotation.analysis.crossed import Floats
from annotation.analysis.estimates import ALPHA, Observations
from annotation.analysis.judgements import Factor
from annotation.analysis.measures import LeftOut
from annotation.analysis.statistics import compared, statistics_class
from annotation.design.cells import Grid
from annotation.design.seats import plan_seat
from annotation.design.spec import StudySpec, TaskSpec

NOISE = 1.7
SCALE_WIDTH = 4  # of a rating scale, in the ratings' standard deviations
DRAWS = 1_000_000  # simulated at once
MOST_RUNS = 2000
MOST_SUBJECTS = 10_000
SEARCHED_TRIALS = 60_000  # past these, more subjects are not tried


@dataclass(frozen=True)
class Effort:
    fewest_runs: int
    most_trials: int


THOROUGH, QUICK = Effort(500, 300_000), Effort(100, 60_000)


class Simulation:
    """Of the first two systems. Holm's correction is at its strictest, as if no other pair differed."""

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
        if subjects * task.rules.length(grid) > effort.most_trials:
            raise LeftOut(f"the plan has over {effort.most_trials:,} trials")
        self._seed, self._assumed, self._alpha = spec.seed, assumed, ALPHA / comb(len(grid.systems), 2)
        self._paired = statistics_class(task.kind).side_by_side
        self._graded, self._points = statistics_class(task.kind).graded, len(task.rules.answers(2))
        self.rate = 50 if self._paired or self._graded else assumed.rate
        rows = [
            (seat, cell.item, cell.condition, grid.systems.index(cell.system))
            for seat in range(subjects)
            for trial in plan_seat(spec, task, grid, seat).trials
            for cell in trial
            if cell.system in grid.systems[: 1 if self._paired else 2]
            and (not self._paired or any(rival.system == grid.systems[1] for rival in trial))
        ]
        self._subject, self._item, self._condition = (
            Factor.of(row[n] for row in rows).codes for n in range(3)
        )
        self._side = np.array([row[3] for row in rows], np.intp)
        self.runs = int(np.clip(2 * DRAWS // max(len(rows), 1), effort.fewest_runs, MOST_RUNS))
        self._kept = list(self._appeals()) if self.runs * len(rows) <= 2 * DRAWS else None

    def _appeals(self) -> Iterator[Floats]:
        """(trials, runs), standard normal. Every difference gets the same draws, so power rises smoothly."""
        rng, assumed = np.random.default_rng(self._seed), self._assumed
        effects = [
            (assumed.subject_by_system_sd, 2 * self._subject + self._side),
            (assumed.item_by_system_sd, 2 * self._item + self._side),
        ]
        if self._paired:  # both systems' own effects count, and those on all systems cancel
            effects = [(sd * 2**0.5, codes) for sd, codes in effects]
        else:
            effects += [(assumed.subject_sd, self._subject), (assumed.item_sd, self._item)]
        effects.append((NOISE, np.arange(len(self._side))))
        total, at_once = sum(sd**2 for sd, _ in effects) ** 0.5, max(DRAWS // max(len(self._side), 1), 1)
        for start in range(0, self.runs, at_once):
            runs = min(at_once, self.runs - start)
            yield np.sum(
                [rng.normal(0, sd / total, (c.max(initial=0) + 1, runs))[c] for sd, c in effects], axis=0
            )

    @property
    def widest(self) -> float:
        return 2 * min(self.rate, 100 - self.rate)

    def rates(self, difference: float) -> tuple[float, float]:
        return self.rate + difference / 2, self.rate - difference / 2

    def described(self, difference: float) -> str:
        rates = self.rates(difference)
        if self._graded:
            gap = 2 * scipy.special.ndtri(rates[0] / 100)
            return f"{difference:g} points (means {gap:.2f} standard deviations apart)"
        return "{:g} points ({}rates of {:.3g}% and {:.3g}%)".format(
            difference, "win " * self._paired, *rates
        )

    def power(self, difference: float) -> float:
        """The percentage of runs that find the difference, which is in points."""
        if difference > self.widest:
            raise LeftOut(f"around a rate of {self.rate:g}%, no difference is over {self.widest:g} points")
        bars, found = scipy.special.ndtri(np.array(self.rates(difference)) / 100)[self._side, None], 0
        for appeal in self._kept or self._appeals():
            whole = Observations(self._subject, self._item, self._condition, self._scores(bars - appeal))
            sides = [whole] if self._paired else [whole.where(self._side == side) for side in (0, 1)]
            found += sum(one.p is not None and one.p < self._alpha for one in compared(sides))
        return 100 * found / self.runs

    def _scores(self, lead: Floats) -> Floats:
        if not self._graded:
            return (lead > 0) * 1.0
        scores = np.clip(0.5 + lead / SCALE_WIDTH, 0, 1)
        return np.round(scores * (self._points - 1)) / (self._points - 1) if self._points else scores

    def detectable(self) -> float | None:
        """The least difference, to half a point, that is found with the power asked for."""
        steps = [half / 2 for half in range(1, int(2 * self.widest) + 1)]
        place = bisect_left(steps, self._assumed.power, key=self.power)
        return steps[place] if place < len(steps) else None


def subjects_for(spec: StudySpec, task: TaskSpec, grid: Grid, assumed: Assumptions) -> tuple[int, float]:
    """The fewest, in whole rounds, that reach the power, and their power. Failing that, the most tried."""
    step = task.rules.full_round(grid)
    most = (
        max(
            min(MOST_SUBJECTS, SEARCHED_TRIALS // task.rules.length(grid)),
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
