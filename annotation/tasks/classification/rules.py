"""This module holds the answers of a classification task."""

from collections.abc import Mapping, Sequence

from annotation.tasks.base.rules import Rules

ANSWERS = {"yes": "yes", "no": "no", "cant_tell": "ct"}
DOUBT = 0.15  # a simulated subject can't tell within this of 0


class ClassificationRules(Rules):
    """A trial shows one text, which gets the answer yes, no or "can't tell"."""

    kind_name = "classification"
    title = "Classification"
    machine_answers = ("yes", "no", "none")

    def answers(self, systems: int) -> dict[str, str]:
        return ANSWERS

    def choices(self, systems: int, wording: Mapping[str, str]) -> dict[str, str]:
        return {answer: wording[answer] for answer in ANSWERS}

    def legend(self, machine_answer: str, wording: dict[str, str]) -> str:
        labels = ", ".join(f"{heading} = “{wording[answer]}”" for answer, heading in ANSWERS.items())
        meaning = "" if machine_answer == "none" else f" “{machine_answer}” means machine-written."
        return f"Answers: {labels}.{meaning}"

    def simulate(self, naturalness: Sequence[float], machine_answer: str) -> list[str]:
        [seems] = naturalness
        if abs(seems) < DOUBT:
            return ["cant_tell"]
        return ["yes" if (seems < 0) == (machine_answer == "yes") else "no"]
