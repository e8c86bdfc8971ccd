"""Planning reads the items no more often than it must, and gives the seats that it always has."""

from collections.abc import Sequence
from hashlib import sha256

import pytest

from annotation.design.counterbalancing import in_pairs, latin_square, side_by_side
from annotation.design.grid import Grid
from tests.annotation.design.test_counterbalancing import grid


class CountedItems(Sequence):
    def __init__(self, size):
        self.size, self.reads = size, 0

    def __len__(self):
        return self.size

    def __getitem__(self, place):
        self.reads += 1
        return str(range(self.size)[place])


@pytest.mark.parametrize("plan", [side_by_side, latin_square, in_pairs])
def test_short_seats_do_not_each_go_through_all_the_items(plan):
    items = CountedItems(1000)
    cells = Grid(items, ["A", "B", "C"], ["all"])
    assert sum(len(plan(cells, seat, "seed", 5)) for seat in range(50)) == 250
    assert items.reads < 2 * len(items)


@pytest.mark.parametrize(
    ("plan", "length", "digest"),
    [
        (side_by_side, 5, "201c73176c22"),
        (side_by_side, None, "6f273435f2b3"),
        (latin_square, 5, "f51b158564db"),
        (latin_square, None, "89bc394f0e18"),
        (in_pairs, 5, "cd092f8276cc"),
        (in_pairs, None, "50a1176cc1c7"),
    ],
)
def test_seats_are_those_of_the_first_release_so_that_its_studies_extend(plan, length, digest):
    cells = grid(23, 4, 3)
    seats = [
        [tuple(map(tuple, trial)) for trial in plan(cells, seat, "7/task", length)] for seat in range(90)
    ]
    assert sha256(repr(seats).encode()).hexdigest()[:12] == digest
