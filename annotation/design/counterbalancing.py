"""Which texts each seat of a task sees, and in what order."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from math import gcd, lcm
from random import Random

from annotation.design.grid import Cell, Grid

TrialPlan = tuple[Cell, ...]  # in display order


def side_by_side(grid: Grid, seat: int, seed: str, length: int | None = None) -> list[TrialPlan]:
    """One condition, `length` items or all of them, and all systems in each trial.

    Within a seat, each system takes each position equally often. Over as many seats of a condition as
    there are systems, each item shows each system once in each position.
    """
    turn, condition = divmod(seat, len(grid.conditions))
    items = len(grid.items)
    if length is None or length >= items:
        rng = Random(f"{seed}/positions/{condition}/{turn // len(grid.systems)}")
        shown = list(zip(_shuffled(grid.items, rng), _rotations(grid.systems, turn, rng), strict=False))
    else:  # each condition's seats go round the items, from a start of their own
        start = turn * length + condition * items // len(grid.conditions)
        order = _common_order(grid, f"{seed}/items")
        rotations = _rotations(grid.systems, 0, Random(f"{seed}/positions/{seat}"))
        shown = [(order[(start + place) % items], next(rotations)) for place in range(length)]
    trials = [
        tuple(Cell(item, system, grid.conditions[condition]) for system in systems) for item, systems in shown
    ]
    return _shuffled(trials, Random(f"{seed}/order/{seat}"))


def side_by_side_round(grid: Grid, length: int) -> int:
    """The fewest such seats that judge each stimulus alike: those of each condition must end a lap."""
    return len(grid.conditions) * lcm(len(grid.items), length) // length


def _rotations(systems: Sequence[str], turn: int, rng: Random) -> Iterator[list[str]]:
    while True:
        order = _shuffled(systems, rng)
        for own in (order, order[::-1]):  # rotation alone would keep who stands above whom
            for place in range(len(own)):
                shift = (place + turn) % len(own)
                yield own[shift:] + own[:shift]


def latin_square(grid: Grid, seat: int, seed: str, length: int | None = None) -> list[TrialPlan]:
    """Each item once, in one version. As many laps of the items as versions cover each stimulus once."""
    versions = _versions(tuple(grid.systems), tuple(grid.conditions), together=1)
    trials: list[TrialPlan] = []
    for item, version, _ in _square(grid, len(versions), seat, seed, length):
        [system], condition = versions[version]
        trials.append((Cell(item, system, condition),))
    return _shuffled(trials, Random(f"{seed}/order/{seat}"))


def in_pairs(grid: Grid, seat: int, seed: str, length: int | None = None) -> list[TrialPlan]:
    """A Latin square whose versions are pairs of systems. Each pair stands either way round equally often."""
    versions = _versions(tuple(grid.systems), tuple(grid.conditions), together=2)
    trials = []
    for item, version, swapped in _square(grid, len(versions), seat, seed, length, squares=2):
        pair, condition = versions[version]
        trials.append(tuple(Cell(item, system, condition) for system in (pair[::-1] if swapped else pair)))
    return _shuffled(trials, Random(f"{seed}/order/{seat}"))


@lru_cache(maxsize=8)  # every seat of a task asks for the same
def _versions(
    systems: tuple[str, ...], conditions: tuple[str, ...], together: int
) -> list[tuple[tuple[str, ...], str]]:
    """Walking the grid diagonally keeps any run of versions even in both factors."""
    shown = list(combinations(systems, together))
    cycle = lcm(len(shown), len(conditions))
    return [
        (shown[v % len(shown)], conditions[(v + v // cycle) % len(conditions)])
        for v in range(len(shown) * len(conditions))
    ]


def _square(
    grid: Grid, count: int, seat: int, seed: str, length: int | None, squares: int = 1
) -> Iterator[tuple[str, int, bool]]:
    """A seat's items, each with one of `count` versions, and with a flag that alternates for each version.

    The items are dealt anew after so many `squares`.
    """
    size = len(grid.items)
    if length is None or length >= size:
        order, length = _shuffled(grid.items, Random(f"{seed}/square/{seat // (squares * count)}")), size
    else:  # shorter seats take turns along one order, so that none has an item twice where two laps meet
        order = _common_order(grid, f"{seed}/square/0")
    for step in range(seat * length, (seat + 1) * length):
        lap, place = divmod(step, size)
        square, row = divmod(lap, count)
        # Each lap starts where the last one ended, so the versions stay even after any number of seats.
        number = row * size + place
        yield (
            order[place],
            (number + row // (count // gcd(size, count))) % count,
            bool((number // count + number % count + square) % 2),
        )


def _common_order(grid: Grid, seed: str) -> list[str]:
    """Shuffle the items once for all seats, so that a seat costs no more than its own trials."""
    if seed not in grid.item_orders:
        grid.item_orders[seed] = _shuffled(grid.items, Random(seed))
    return grid.item_orders[seed]


def _shuffled(things: Sequence, rng: Random) -> list:
    return rng.sample(things, len(things))
