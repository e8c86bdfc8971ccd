"""This module draws a seeded random sample from a stream."""

from collections.abc import Iterable
from heapq import nsmallest
from random import Random
from typing import TypeVar

Item = TypeVar("Item")


def random_sample(items: Iterable[Item], most: int, seed: int) -> list[Item]:
    """Return a random sample of at most `most` items, in their original order. Only the sample is held."""
    rng = Random(seed)
    chosen = nsmallest(most, enumerate(items), key=lambda _: rng.random())
    return [item for _, item in sorted(chosen)]
