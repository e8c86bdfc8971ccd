"""One task's judgements, as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from annotation.stats.clustered import Floats, Integers, combined
from annotation.stats.estimates import Observations


class Judged(NamedTuple):
    subject: str
    item: str
    system: str
    condition: str
    answer: str
    trial: str | int = ""  # tells a subject's repeats of an item apart
    position: int = 0  # from 1 at the top, or 0 if unknown


@dataclass(frozen=True)
class Factor:
    levels: list[str]
    codes: Integers  # places in `levels`

    @classmethod
    def of(cls, values: Iterable, levels: Sequence[str] = ()) -> Self:
        """Values that are not among the `levels` are added in the order in which they come."""
        places = {level: place for place, level in enumerate(levels)}
        codes = np.fromiter((places.setdefault(value, len(places)) for value in values), np.intp)
        return cls(list(places), codes)

    def is_(self, level: str) -> np.ndarray:
        return self.codes == self.levels.index(level)

    @property
    def used(self) -> int:
        return int(np.count_nonzero(np.bincount(self.codes)))


@dataclass(frozen=True)
class Judgements:
    subject: Factor
    item: Factor
    system: Factor
    condition: Factor
    answer: Factor
    trial: Integers  # the same for texts that were judged together
    position: Integers

    @classmethod
    def of(
        cls,
        rows: Sequence[Sequence],
        systems: Sequence[str],
        conditions: Sequence[str],
        answers: Iterable[str],
    ) -> Self:
        """Each row is a `Judged`, or a tuple like it. The order of levels is that of tables."""
        levels = ((), (), systems, conditions, list(answers), ())
        subject, item, system, condition, answer, repeat = (
            Factor.of((row[place] for row in rows), own) for place, own in enumerate(levels)
        )
        trial = combined(subject.codes, item.codes, condition.codes, repeat.codes)
        return cls(subject, item, system, condition, answer, trial, np.array([r[6] for r in rows], np.intp))

    def __len__(self) -> int:
        return len(self.trial)

    @cached_property
    def stimulus(self) -> Integers:
        return combined(self.item.codes, self.system.codes, self.condition.codes)

    def scored(self, scores: Floats, chosen: np.ndarray | slice = slice(None)) -> Observations:
        """`scores` has a value or a row for each of the chosen judgements."""
        subjects, items, conditions = (
            factor.codes[chosen] for factor in (self.subject, self.item, self.condition)
        )
        return Observations(subjects, items, conditions, scores if scores.ndim > 1 else scores[:, None])
