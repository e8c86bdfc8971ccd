"""The plan of seats: a pure function of the spec, its seed and the grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from annotation.design.counterbalancing import TrialPlan
from annotation.design.grid import Grid
from annotation.spec.study import StudySpec, TaskSpec


@dataclass(frozen=True)
class SeatPlan:
    task: str
    trials: list[TrialPlan]


def plan_seats(spec: StudySpec, grid: Grid) -> Iterator[SeatPlan]:
    """In the order in which they are handed out: the tasks fill at the same pace, each evenly."""
    seats = [(task, seat) for task in spec.tasks for seat in range(task.subjects)]
    for task, seat in sorted(seats, key=lambda entry: Fraction(entry[1], entry[0].subjects)):
        yield plan_seat(spec, task, grid, seat)


def plan_seat(spec: StudySpec, task: TaskSpec, grid: Grid, seat: int) -> SeatPlan:
    return SeatPlan(task.kind, task.rules.plan(grid, seat, f"{spec.seed}/{task.kind}"))
