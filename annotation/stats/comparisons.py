"""Families of tests, and the groups of systems that they can't tell apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import TypeVar

from annotation.stats.estimates import ALPHA, Estimate
from modeling.classifiers.analysis.statistics import holm

Key = TypeVar("Key")


@dataclass(frozen=True)
class Tested:
    estimate: Estimate
    p_holm: float | None

    @property
    def is_clear(self) -> bool:
        return self.p_holm is not None and self.p_holm < ALPHA


def corrected(family: Mapping[Key, Estimate]) -> dict[Key, Tested]:
    """By Holm's method, over the tests that could be made."""
    made = {key: one.p for key, one in family.items() if one.p is not None}
    adjusted = dict(zip(made, holm(list(made.values())), strict=True))
    return {key: Tested(one, adjusted.get(key)) for key, one in family.items()}


def letters(systems: Sequence[str], different: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Two systems share a letter unless they are different. The first system gets "a"."""
    groups = {frozenset(systems)}
    for pair in different:
        split = {group for group in groups if group.issuperset(pair)}
        groups -= split
        halves = {group - {system} for group in split for system in pair}
        groups |= {half for half in halves if not any(half < other for other in groups | halves)}
    ordered = sorted(groups, key=lambda group: sorted(map(systems.index, group)))
    names = [ascii_lowercase[place % 26] + str(place // 26 or "") for place in range(len(ordered))]
    return {
        system: " ".join(name for name, group in zip(names, ordered, strict=True) if system in group)
        for system in systems
    }
