import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from pydantic import Field

from annotation.design.counterbalancing import TrialPlan, latin_square, side_by_side, side_by_side_round
from annotation.design.grid import About, Grid
from annotation.tasks.base.kind import Options, TaskKind

SCALES = {"likert": "on a Likert scale", "slider": "on a slider", "magnitude": "by magnitude estimation"}
MOST_POINTS = 11
SLIDER = (0, 100)
MAGNITUDES = (0.001, 1_000_000)
LARGEST = 1e9
NUMBER = re.compile(r"[+-]?(?:\d{1,9}(?:[.,]\d{0,20})?|[.,]\d{1,20})(?:[eE][+-]?0?\d{1,2})?", re.ASCII)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


class RatingOptions(Options):
    scale: Literal["likert", "slider", "magnitude"] = Field(
        "likert", description="A slider runs from 0 to 100. A magnitude is any number above 0."
    )
    points: int = Field(5, ge=2, le=MOST_POINTS, description="Of a Likert scale.")
    together: bool = Field(False, description="Show all systems' texts for an item at once.")


def read_number(text: str) -> float:
    """With a decimal point or a decimal comma."""
    text = text.replace("−", "-")
    if not NUMBER.fullmatch(text):
        raise ValueError("is not a number")
    if THOUSANDS.fullmatch(text):
        raise ValueError("may have a decimal comma or a comma for thousands")
    if abs(number := float(text.replace(",", "."))) >= LARGEST:
        raise ValueError("is too large")
    return number


def read_ends(text: str) -> tuple[float, float]:
    """From words such as "1 to 7"."""
    with suppress(ValueError):
        low, high = (read_number(end.strip()) for end in text.casefold().split("to"))
        if low < high:
            return low, high
    raise ValueError(f'the ends "{text[:50]}" are not two numbers such as "1 to 7"')


def written(number: float) -> str:
    return f"{number + 0.0:.6f}".rstrip("0").removesuffix(".")


class Rating(TaskKind):
    name = "rating"
    title = "Rating"
    fewest_systems = 1
    Options = RatingOptions
    parts = ("percentages", *TaskKind.parts)

    @property
    def ends(self) -> tuple[float, float]:
        return {"likert": (1, self.options.points), "slider": SLIDER, "magnitude": MAGNITUDES}[
            self.options.scale
        ]

    def plan(self, grid: Grid, seat: int, seed: str) -> list[TrialPlan]:
        return (side_by_side if self.options.together else latin_square)(grid, seat, seed, self.length(grid))

    def full_round(self, grid: Grid) -> int:
        return len(grid.conditions) * (1 if self.options.together else len(grid.systems))

    def even_round(self, grid: Grid) -> int:
        length = self.length(grid)
        return side_by_side_round(grid, length) if self.options.together else super().even_round(grid)

    def context(self, about: About) -> dict[str, str]:
        return {"rating_scale": self.options.scale, "rating_ends": " to ".join(map(written, self.ends))}

    def answers(self, systems: int) -> dict[str, str]:
        points = range(int(self.ends[0]), int(self.ends[1]) + 1) if self.options.scale == "likert" else []
        return {str(point): str(point) for point in points}

    def allows(self, answer: str, systems: int) -> bool:
        if self.options.scale == "likert":
            return super().allows(answer, systems)
        return (
            bool(re.fullmatch(r"\d{1,9}(\.\d{1,6})?", answer, re.ASCII))
            and self.ends[0] <= float(answer) <= self.ends[1]
        )

    def legend(self, machine_answer: str, wording: dict[str, str]) -> str:
        if self.options.scale == "magnitude":
            return "Ratings are magnitude estimates: twice the number means twice as much."
        low, high = (f" (“{wording[end]}”)" if end in wording else "" for end in ("low", "high"))
        return f"Ratings run from {written(self.ends[0])}{low} to {written(self.ends[1])}{high}."

    def simulate(self, naturalness: Sequence[float], machine_answer: str) -> list[str]:
        if self.options.scale == "magnitude":
            return [written(round(100 * math.exp(seems / 2), 1)) for seems in naturalness]
        low, high = self.ends
        return [written(round(low + (high - low) / (1 + math.exp(-seems)))) for seems in naturalness]
