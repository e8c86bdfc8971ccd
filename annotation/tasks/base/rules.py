from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from math import lcm
from typing import Any, ClassVar

from pydantic import Field

from annotation.design.counterbalancing import TrialPlan
from annotation.design.grid import About, Grid
from annotation.design.strings import default_strings
from workspace.fields import SpecPart


class Options(SpecPart):
    """A kind's own keys in [[tasks]], and its inputs in the admin."""

    items_per_subject: int | None = Field(None, ge=1, description="Default: every item.")


class TaskKind(ABC):
    name: str
    title: str
    fewest_systems: int
    # What a task's machine_answer may be. The first holds for the default question, and "none" is for
    # a question that isn't about who wrote the text.
    machine_answers: tuple[str, ...] = ("none",)
    Options: ClassVar[type[Options]] = Options
    # Its tables besides the main one. Its tables.py, or else the analysis, has a function for each.
    parts: tuple[str, ...] = ("scores", "pairs", "effects", "reliability", "agreement")

    def __init__(self, options: Any = None) -> None:
        self.options: Any = options or self.Options()

    def strings(self, language: str = "en") -> dict[str, str]:
        common = default_strings("annotation.tasks", language)
        return common | default_strings(f"annotation.tasks.{self.name}", language)

    def length(self, grid: Grid) -> int:
        """A seat's trials."""
        return min(self.options.items_per_subject or len(grid.items), len(grid.items))

    def even_round(self, grid: Grid) -> int:
        """The fewest seats that judge each stimulus alike, though each may hold only some items."""
        return lcm(self.full_round(grid) * len(grid.items), self.length(grid)) // self.length(grid)

    def context(self, about: About) -> dict[str, str]:
        """Further cells in the judgements table, without which an answer to the item can't be analysed."""
        return {}

    def offered(self, systems: int, wording: Mapping[str, str]) -> list[str]:
        """What a subject chooses from, in the page's words."""
        return list(self.answers(systems))

    def allows(self, answer: str, systems: int) -> bool:
        return answer in self.answers(systems)

    def settled(self, items: Sequence[str], about: Mapping[str, About]) -> dict[str, Any]:
        """The options that follow from the stimuli. Raises InputError if those don't suit this kind."""
        return {}

    @abstractmethod
    def plan(self, grid: Grid, seat: int, seed: str) -> list[TrialPlan]:
        """The trials of the task's seat with that number, counted from 0."""

    @abstractmethod
    def full_round(self, grid: Grid) -> int:
        """How many seats with every item judge each stimulus alike."""

    @abstractmethod
    def answers(self, systems: int) -> dict[str, str]:
        """Every answer that a text can get, as stored, with its heading. Empty if any number will do."""

    @abstractmethod
    def legend(self, machine_answer: str, wording: dict[str, str]) -> str:
        """What a table's reader must know of the answers."""

    @abstractmethod
    def simulate(self, naturalness: Sequence[float], machine_answer: str) -> list[str]:
        """An answer per text, from a subject to whom the texts seem so natural. 0 is the point of doubt."""
