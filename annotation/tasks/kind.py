from abc import ABC, abstractmethod
from collections.abc import Sequence

from annotation.design.cells import Grid
from annotation.design.counterbalancing import TrialPlan
from annotation.design.strings import default_strings


class TaskKind(ABC):
    name: str
    title: str
    fewest_systems: int
    # What a task's machine_answer may be. The first holds for the default question, and "none" is for
    # a question that isn't about who wrote the text.
    machine_answers: tuple[str, ...]

    def strings(self, language: str = "en") -> dict[str, str]:
        return default_strings(f"annotation.tasks.{self.name}", language)

    @abstractmethod
    def plan(self, grid: Grid, seat: int, seed: str) -> list[TrialPlan]:
        """The trials of the task's seat with that number, counted from 0."""

    @abstractmethod
    def full_round(self, grid: Grid) -> int:
        """How many seats judge each stimulus once."""

    @abstractmethod
    def answers(self, systems: int) -> dict[str, str]:
        """Every answer that a text can get, as it is stored, with its heading in tables."""

    @abstractmethod
    def legend(self, machine_answer: str, wording: dict[str, str]) -> str:
        """What a table's reader must know of the answers."""

    @abstractmethod
    def simulate(self, naturalness: Sequence[float], machine_answer: str) -> list[str]:
        """An answer per text, from a subject to whom the texts seem so natural. 0 is the point of doubt."""
