from collections.abc import Mapping, Sequence
from math import comb

from pydantic import Field

from annotation.design.counterbalancing import TrialPlan, in_pairs
from annotation.design.grid import Grid
from annotation.tasks.base.kind import Options, TaskKind

# What the first and the second text get, by the subject's choice.
OUTCOMES = {"a": ["win", "loss"], "b": ["loss", "win"], "tie": ["tie", "tie"]}
ABSTAIN = "abstain"  # only in judgements from elsewhere
DOUBT = 0.3  # a simulated subject sees a tie within this


class PairwiseOptions(Options):
    ties: bool = Field(False, description="Let subjects say that the two are equal.")


class Pairwise(TaskKind):
    name = "pairwise"
    title = "Pairwise"
    fewest_systems = 2
    Options = PairwiseOptions

    def plan(self, grid: Grid, seat: int, seed: str) -> list[TrialPlan]:
        return in_pairs(grid, seat, seed, self.length(grid))

    def full_round(self, grid: Grid) -> int:
        return comb(len(grid.systems), 2) * len(grid.conditions)

    def answers(self, systems: int) -> dict[str, str]:
        return {answer: answer for answer in ("win", "tie", "loss") if answer != "tie" or self.options.ties}

    def offered(self, systems: int, wording: Mapping[str, str]) -> list[str]:
        return [wording[choice] for choice in OUTCOMES if choice != "tie" or self.options.ties]

    def legend(self, machine_answer: str, wording: dict[str, str]) -> str:
        return "A text wins when it is the one chosen of two."

    def simulate(self, naturalness: Sequence[float], machine_answer: str) -> list[str]:
        lead = naturalness[0] - naturalness[1]
        return OUTCOMES["tie" if self.options.ties and abs(lead) < DOUBT else "a" if lead > 0 else "b"]
