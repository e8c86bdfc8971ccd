"""Which texts each seat of a task sees, and in what order."""

from collections.abc import Sequence
from math import gcd, lcm
from random import Random

from annotation.design.cells import Cell, Grid

TrialPlan = tuple[Cell, ...]  # in display order


def side_by_side(grid: Grid, seat: int, seed: str) -> list[TrialPlan]:
    """One condition, every item, and all systems in each trial.

    Within a seat, each system takes each position equally often. Over as many seats of a condition as
    there are systems, each item shows each system once in each position.
    """
    size = len(grid.systems)
    turn, condition = divmod(seat, len(grid.conditions))
    rng = Random(f"{seed}/positions/{condition}/{turn // size}")
    trials = []
    for place, item in enumerate(_shuffled(grid.items, rng)):
        if place % (2 * size) == 0:
            order = _shuffled(grid.systems, rng)
        elif place % size == 0:
            order.reverse()  # rotation alone would keep who stands above whom
        shift = (place + turn) % size
        systems = order[shift:] + order[:shift]
        trials.append(tuple(Cell(item, system, grid.conditions[condition]) for system in systems))
    return _shuffled(trials, Random(f"{seed}/order/{seat}"))


def latin_square(grid: Grid, seat: int, seed: str) -> list[TrialPlan]:
    """Every item once, in one version. As many seats as there are versions cover each stimulus once."""
    systems, conditions, items = len(grid.systems), len(grid.conditions), len(grid.items)
    count = systems * conditions
    # Walking the grid diagonally keeps any run of versions even in both factors.
    versions = [
        (grid.systems[v % systems], grid.conditions[(v + v // lcm(systems, conditions)) % conditions])
        for v in range(count)
    ]
    square, row = divmod(seat, count)
    # Each seat starts where the last one ended, so the versions stay even after any number of seats.
    start = row * items + row // (count // gcd(items, count))
    trials = [
        (Cell(item, *versions[(start + place) % count]),)
        for place, item in enumerate(_shuffled(grid.items, Random(f"{seed}/square/{square}")))
    ]
    return _shuffled(trials, Random(f"{seed}/order/{seat}"))


def _shuffled(things: Sequence, rng: Random) -> list:
    return rng.sample(things, len(things))
