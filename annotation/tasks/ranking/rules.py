from collections.abc import Sequence

from pydantic import Field

from annotation.design.counterbalancing import TrialPlan, side_by_side, side_by_side_round
from annotation.design.grid import Grid
from annotation.tasks.base.kind import Options, TaskKind


def ordinal(number: int) -> str:
    ending = "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


class RankingOptions(Options):
    ties: bool = Field(False, description="Let texts share a rank.")


class Ranking(TaskKind):
    name = "ranking"
    title = "Ranking"
    fewest_systems = 2
    machine_answers = ("last", "first", "none")
    Options = RankingOptions

    def plan(self, grid: Grid, seat: int, seed: str) -> list[TrialPlan]:
        return side_by_side(grid, seat, seed, self.length(grid))

    def full_round(self, grid: Grid) -> int:
        return len(grid.conditions)

    def even_round(self, grid: Grid) -> int:
        return side_by_side_round(grid, self.length(grid))

    def answers(self, systems: int) -> dict[str, str]:
        return {str(rank): ordinal(rank) for rank in range(1, systems + 1)}

    def legend(self, machine_answer: str, wording: dict[str, str]) -> str:
        meaning = "" if machine_answer == "none" else f"The {machine_answer} rank means most machine-like."
        ties = (
            "In the percentages, tied texts each have the first of their places." if self.options.ties else ""
        )
        return f"{meaning} {ties}".strip()

    def simulate(self, naturalness: Sequence[float], machine_answer: str) -> list[str]:
        order = sorted(
            range(len(naturalness)), key=naturalness.__getitem__, reverse=machine_answer != "first"
        )
        return [str(order.index(place) + 1) for place in range(len(naturalness))]
