from collections.abc import Iterable
from heapq import nsmallest
from random import Random
from typing import TypeVar

Thing = TypeVar("Thing")


def drawn(things: Iterable[Thing], most: int, seed: int) -> list[Thing]:
    """A random sample in its first order, from a stream of which no more is held."""
    rng = Random(seed)
    chosen = nsmallest(most, enumerate(things), key=lambda _: rng.random())
    return [thing for _, thing in sorted(chosen, key=lambda pair: pair[0])]
