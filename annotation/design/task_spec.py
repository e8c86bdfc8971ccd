"""One [[tasks]] table of a study."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from annotation.tasks import TASK_KINDS
from annotation.tasks.kind import TaskKind
from workspace.fields import SpecPart, Text
from workspace.phrasing import listed, suggestion

OVERALL = "overall"  # the criterion of a task that names none


def known_strings(strings: dict[str, str], known: dict[str, str]) -> None:
    for key in strings.keys() - known.keys():
        raise ValueError(f'there is no string "{key}". {suggestion(key, known)}')


class TaskSpec(SpecPart):
    kind: str
    subjects: int = Field(ge=1, le=10_000)
    question: Text | None = None
    machine_answer: str | None = None
    strings: dict[str, Text] = {}

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in TASK_KINDS:
            raise ValueError(f'there is no task kind "{kind}". {suggestion(kind, TASK_KINDS)}')
        return kind

    @model_validator(mode="after")
    def _says_what_answers_mean(self) -> Self:
        known_strings(self.strings, self.rules.strings())
        if "question" in self.strings:
            raise ValueError("question is a key of the task, not of its strings")
        choices = listed(f'"{answer}"' for answer in self.rules.machine_answers)
        if self.question and self.machine_answer is None:
            raise ValueError(
                f"a reworded question needs machine_answer, the answer that means machine: {choices}"
            )
        if self.machine_answer not in (None, *self.rules.machine_answers):
            raise ValueError(f"machine_answer must be one of: {choices}")
        if not self.question and self.means_machine != self.rules.machine_answers[0]:
            raise ValueError(f'under the default question, "{self.rules.machine_answers[0]}" means machine')
        return self

    @property
    def rules(self) -> TaskKind:
        return TASK_KINDS[self.kind]

    @property
    def means_machine(self) -> str:
        return self.machine_answer or self.rules.machine_answers[0]

    @property
    def criterion_names(self) -> list[str]:
        return [OVERALL]

    def allows(self, answer: str, systems: int) -> bool:
        return answer in self.rules.answers(systems)
