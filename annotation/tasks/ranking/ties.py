"""This module knows the ways in which people write tied ranks, and the places that they stand for."""

from collections import Counter
from collections.abc import Callable, Sequence

# Each gives the first place of some tied texts: from their rank, their number, and how many more texts than
# ranks lie above them. Where several fit, the earlier one is the more usual.
NOTATIONS: dict[str, Callable[[float, int, int], float]] = {
    "first": lambda rank, tied, surplus: rank,  # 1, 1, 3
    "mean": lambda rank, tied, surplus: rank - (tied - 1) / 2,  # 1.5, 1.5, 3
    "last": lambda rank, tied, surplus: rank - (tied - 1),  # 2, 2, 3
    "dense": lambda rank, tied, surplus: rank + surplus,  # 1, 1, 2
}


def first_places(ranks: tuple[float, ...], texts: int, notations: Sequence[str]) -> tuple[int, ...]:
    """Give each text the first of its places, in a ranking of so many texts.

    Texts that have no rank keep the gaps that the first fitting notation leaves for them. Without such texts
    only the order matters.
    """
    sizes = sorted(Counter(ranks).items())
    fitting = (places for name in notations if (places := _places(sizes, texts, name)))
    places = next(fitting, None) or _in_order(sizes, texts - len(ranks))
    return tuple(places[rank] for rank in ranks)


def notations_of(ranks: tuple[float, ...]) -> list[str]:
    """Return the notations in which these ranks are a whole ranking."""
    sizes = sorted(Counter(ranks).items())
    return [name for name in NOTATIONS if _places(sizes, len(ranks), name)]


def _places(sizes: list[tuple[float, int]], texts: int, notation: str) -> dict[float, int] | None:
    """Return each rank's first place in a notation, or None if the ranks don't fit that notation."""
    places, free, surplus = {}, 1, 0
    for rank, tied in sizes:
        place = NOTATIONS[notation](rank, tied, surplus)
        if place % 1 or place < free:
            return None
        places[rank], free, surplus = int(place), int(place) + tied, surplus + tied - 1
    return places if free <= texts + 1 else None


def _in_order(sizes: list[tuple[float, int]], missing: int) -> dict[float, int]:
    """Place ranks that follow no notation, with gaps for no more than the missing texts."""
    places, above, gaps = {}, 0, 0
    for rank, tied in sizes:
        gaps = min(missing, max(gaps, int(rank) - 1 - above))
        places[rank], above = 1 + above + gaps, above + tied
    return places
