from collections.abc import Mapping, Sequence

from annotation.design.counterbalancing import TrialPlan, latin_square
from annotation.design.grid import Grid
from annotation.tasks.base.kind import TaskKind

ANSWERS = {"yes": "yes", "no": "no", "cant_tell": "ct"}
DOUBT = 0.15  # a simulated subject can't tell within this of 0


class Classification(TaskKind):
    name = "classification"
    title = "Classification"
    fewest_systems = 1
    machine_answers = ("yes", "no", "none")

    def plan(self, grid: Grid, seat: int, seed: str) -> list[TrialPlan]:
        return latin_square(grid, seat, seed, self.length(grid))

    def full_round(self, grid: Grid) -> int:
        return len(grid.systems) * len(grid.conditions)

    def answers(self, systems: int) -> dict[str, str]:
        return ANSWERS

    def offered(self, systems: int, wording: Mapping[str, str]) -> list[str]:
        return [wording[answer] for answer in ANSWERS]

    def legend(self, machine_answer: str, wording: dict[str, str]) -> str:
        labels = ", ".join(f"{heading} = “{wording[answer]}”" for answer, heading in ANSWERS.items())
        meaning = "" if machine_answer == "none" else f" “{machine_answer}” means machine-written."
        return f"Answers: {labels}.{meaning}"

    def simulate(self, naturalness: Sequence[float], machine_answer: str) -> list[str]:
        [seems] = naturalness
        if abs(seems) < DOUBT:
            return ["cant_tell"]
        return ["yes" if (seems < 0) == (machine_answer == "yes") else "no"]
