from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from annotation.design.counterbalancing import TrialPlan, latin_square
from annotation.design.grid import About, Grid
from annotation.tasks.base.kind import Options, TaskKind
from workspace.core.errors import InputError
from workspace.core.phrasing import listed
from workspace.fields import Label

MOST_CLASSES = 100


class LabelOptions(Options):
    classes: list[Label] = Field(
        [], max_length=MOST_CLASSES, description="In the order shown. Default: the stimuli's labels."
    )


class Labelling(TaskKind):
    name = "label"
    title = "Labelling"
    fewest_systems = 1
    Options = LabelOptions
    parts = ("confusion", "scores", "pairs", "reliability", "agreement")

    def settled(self, items: Sequence[str], about: Mapping[str, About]) -> dict[str, Any]:
        labels = {item: about.get(item, About()).label for item in items}
        classes = list(dict.fromkeys(self.options.classes)) or sorted(set(labels.values()))
        for item, label in labels.items():
            if not label:
                raise InputError(
                    f'A label task needs each item\'s true class in a label column, and "{item}" has none.'
                )
            if label not in classes:
                raise InputError(
                    f'The label "{label}" of item "{item}" is not among the classes: {listed(classes)}.'
                )
        if not 2 <= len(classes) <= MOST_CLASSES:
            raise InputError(
                f"A label task needs from 2 to {MOST_CLASSES} classes, and there are {len(classes):,}."
            )
        return {"classes": classes}

    def plan(self, grid: Grid, seat: int, seed: str) -> list[TrialPlan]:
        return latin_square(grid, seat, seed, self.length(grid))

    def full_round(self, grid: Grid) -> int:
        return len(grid.systems) * len(grid.conditions)

    def context(self, about: About) -> dict[str, str]:
        return {"label": about.label}

    def answers(self, systems: int) -> dict[str, str]:
        return {name: name for name in self.options.classes}

    def legend(self, machine_answer: str, wording: dict[str, str]) -> str:
        classes = self.options.classes
        return (
            f"Guessing among the {len(classes)} classes is right {100 / len(classes):.1f}% of the time."
            if classes
            else ""
        )

    def simulate(self, naturalness: Sequence[float], machine_answer: str) -> list[str]:
        """A guess."""
        return [self.options.classes[int(naturalness[0] * 10**6) % len(self.options.classes)]]
