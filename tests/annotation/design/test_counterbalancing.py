from collections import Counter
from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st

from annotation.design.counterbalancing import latin_square, side_by_side
from annotation.design.grid import Grid
from annotation.spec.seat_plan import plan_seats
from tests.factories import ready_made_spec, tasks


def grid(items, systems, conditions):
    return Grid(
        *(
            [f"{letter}{n}" for n in range(size)]
            for letter, size in zip("isc", (items, systems, conditions), strict=True)
        )
    )


grids = st.builds(grid, st.integers(1, 30), st.integers(1, 5), st.integers(1, 4))


def spread(counter, keys):
    return max(counter[key] for key in keys) - min(counter[key] for key in keys)


@given(grids, st.integers(0, 50))
def test_a_ranking_seat_has_one_condition_every_item_and_even_positions(grid, seat):
    trials = side_by_side(grid, seat, "seed")
    assert sorted(trial[0].item for trial in trials) == sorted(grid.items)
    assert len({cell.condition for trial in trials for cell in trial}) == 1
    assert all(len({c.item for c in t}) == 1 and sorted(c.system for c in t) == grid.systems for t in trials)
    for place in range(len(grid.systems)):
        assert spread(Counter(trial[place].system for trial in trials), grid.systems) <= 1


@given(grids)
def test_a_full_set_of_rankers_shows_each_stimulus_once_in_each_position(grid):
    seats = range(len(grid.systems) * len(grid.conditions))
    shown = [
        pair for seat in seats for trial in side_by_side(grid, seat, "seed") for pair in enumerate(trial)
    ]
    assert sorted(shown) == sorted((place, cell) for place in range(len(grid.systems)) for cell in grid)


def test_three_systems_come_in_all_six_orders_equally_often():
    orders = Counter(tuple(c.system for c in trial) for trial in side_by_side(grid(60, 3, 1), 0, "seed"))
    assert orders == dict.fromkeys(permutations(["s0", "s1", "s2"]), 10)


@given(grids)
def test_classifying_seats_form_a_latin_square_that_is_even_after_any_number_of_them(grid):
    versions = [(system, condition) for system in grid.systems for condition in grid.conditions]
    seen = []
    for seat in range(len(versions)):
        cells = [cell for (cell,) in latin_square(grid, seat, "seed")]
        assert sorted(cell.item for cell in cells) == sorted(grid.items)
        assert spread(Counter(cell[1:] for cell in cells), versions) <= 1
        seen += cells
        assert spread(Counter(cell[1:] for cell in seen), versions) <= 1
    assert sorted(seen) == sorted(grid)


def test_seats_are_handed_out_so_that_tasks_and_conditions_fill_evenly():
    seats = list(plan_seats(ready_made_spec(tasks=tasks(ranking=4, classification=8)), grid(5, 3, 2)))
    assert "".join(seat.task[0] for seat in seats) == "rccrccrccrcc"
    assert [seat.trials[0][0].condition for seat in seats if seat.task == "ranking"] == [
        "c0",
        "c1",
        "c0",
        "c1",
    ]


def test_the_plan_depends_on_the_seed_alone_and_each_seat_has_its_own_order():
    plans = [list(plan_seats(ready_made_spec(seed=seed), grid(20, 3, 1))) for seed in (1, 1, 2)]
    assert plans[0] == plans[1] != plans[2]
    assert len({tuple(trial[0].item for trial in seat.trials) for seat in plans[0]}) == 2
