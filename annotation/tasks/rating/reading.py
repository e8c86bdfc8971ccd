"""Ratings from elsewhere, on a scale that is named, stated in the file, or guessed from the answers."""

import math
from collections.abc import Sequence

from annotation.analysis.reader import Cells, KindReader
from annotation.tasks.kind import TaskKind
from annotation.tasks.rating.scoring import (
    MOST_POINTS,
    SCALES,
    SLIDER,
    Rating,
    RatingOptions,
    read_ends,
    read_number,
    written,
)
from workspace.errors import InputError
from workspace.phrasing import listed


class AsFound(Rating):
    def __init__(self, scale: str, ends: tuple[float, float], *, guessed: bool) -> None:
        super().__init__(RatingOptions.model_validate({"scale": scale}))
        self._ends, self._guessed = ends, guessed

    @property
    def ends(self) -> tuple[float, float]:
        return self._ends

    def legend(self, machine_answer: str, wording: dict[str, str]) -> str:
        if self.options.scale == "magnitude" or not self._guessed:
            return super().legend(machine_answer, {})
        low, high = map(written, self.ends)
        return f"The scale is taken to run from {low} to {high}. If it doesn't, name its ends."


class Reader(KindReader):
    kind = "rating"
    further = ("rating_scale", "rating_ends")

    def __init__(self, scale: str | None = None, ends: Sequence[float] | None = None) -> None:
        if ends is not None and not (len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf):
            raise InputError("A scale's ends are two numbers, the lower one first.")
        super().__init__(scale, ends)
        self._stated: tuple[str, str] | None = None

    def unfold(self, cells: Cells, line: int) -> list[Cells]:
        """What the caller names goes before what the file states."""
        scale, ends = stated = cells.get("rating_scale", "").casefold(), cells.get("rating_ends", "")
        if self._stated is None:
            if scale and scale not in SCALES:
                raise ValueError(f'the rating_scale "{scale[:50]}" is not one of {listed(SCALES)}')
            self._stated, self.scale = stated, self.scale or scale
            self.ends = self.ends or (read_ends(ends) if ends else None)
        elif stated != self._stated:
            raise ValueError("the rating_scale or rating_ends are not those of the rows above")
        return [cells]

    def read(self, text: str, systems: int) -> str:
        answer = written(read_number(text))
        if self.scale == "magnitude" and float(answer) <= 0:
            raise ValueError("is not above 0, as a magnitude is")
        if self.ends and not self.ends[0] <= float(answer) <= self.ends[1]:
            raise ValueError("is not from {} to {}".format(*map(written, self.ends)))
        return answer

    def rules(self, answers: Sequence[str]) -> TaskKind:
        values = [*map(float, answers), *map(float, self.ends or [])] or [1.0]
        low, high = self.ends or (min(*values, 1), max(values))
        has_points = all(value.is_integer() for value in values) and high - low < MOST_POINTS
        if self.scale == "likert" and not has_points:
            raise InputError(f"A Likert scale has whole numbers, and at most {MOST_POINTS} points.")
        scale = self.scale or ("likert" if has_points else "slider")
        if not self.ends and scale != "likert":
            low, high = SLIDER if low >= 0 and MOST_POINTS < high <= SLIDER[1] else (min(low, 0), high)
        return AsFound(scale, (low, high if high > low else low + 1), guessed=not self.ends)
