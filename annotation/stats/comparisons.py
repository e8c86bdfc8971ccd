"""This module corrects a family of tests by Holm's method, and finds the letters that group systems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import TypeVar

from annotation.stats.estimates import ALPHA, Estimate
from modeling.classifiers.analysis.statistics import holm

Key = TypeVar("Key")


@dataclass(frozen=True)
class CorrectedTest:
    """This is an estimate with its p-value after Holm's correction, which is None if it had no test."""

    estimate: Estimate
    p_holm: float | None

    @property
    def is_significant(self) -> bool:
        """Say whether the test is significant after the correction."""
        return self.p_holm is not None and self.p_holm < ALPHA


def holm_corrected(family: Mapping[Key, Estimate]) -> dict[Key, CorrectedTest]:
    """Correct a family of tests by Holm's method, counting only those that have a p-value."""
    p_values = {key: estimate.p for key, estimate in family.items() if estimate.p is not None}
    adjusted = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    return {key: CorrectedTest(estimate, adjusted.get(key)) for key, estimate in family.items()}


def compact_letters(systems: Sequence[str], different: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Return the compact letter display: two systems share a letter unless they are `different`.

    The first system gets "a".
    """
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
