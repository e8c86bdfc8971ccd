"""One [[tasks]] table of a study."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, field_validator, model_validator

from annotation.tasks import TASK_KINDS
from annotation.tasks.base.kind import TaskKind
from workspace.core.phrasing import listed, suggestion
from workspace.fields import Label, SpecPart, Text

OVERALL = "overall"  # the criterion of a task that names none


def known_strings(strings: dict[str, str], known: dict[str, str]) -> None:
    for key in strings.keys() - known.keys():
        raise ValueError(f'there is no string "{key}". {suggestion(key, known)}')


class Criterion(SpecPart):
    name: Label  # in tables; subjects don't see it
    question: Text
    low: Label | None = None  # what the ends of a rating scale mean
    high: Label | None = None


class TaskSpec(SpecPart):
    """The keys that every task has. A study's tasks also have their kind's `Options`."""

    kind: str
    subjects: int = Field(ge=1, le=10_000)
    question: Text | None = None
    machine_answer: str | None = None
    criteria: list[Criterion] = Field([], max_length=20)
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
        if twice := [name for name in self.criterion_names if self.criterion_names.count(name) > 1]:
            raise ValueError(f'the criterion "{twice[0]}" is there twice')
        if self.criteria and self.machine_answer not in (None, "none"):
            raise ValueError("with criteria, no answer means machine: remove machine_answer")
        if (
            self.question
            and not self.criteria
            and self.machine_answer is None
            and self.means_machine != "none"
        ):
            raise ValueError(
                f"a reworded question needs machine_answer, the answer that means machine: {choices}"
            )
        if self.machine_answer not in (None, *self.rules.machine_answers):
            raise ValueError(f"machine_answer must be one of: {choices}")
        if not (self.question or self.criteria) and self.means_machine != self.rules.machine_answers[0]:
            raise ValueError(f'under the default question, "{self.rules.machine_answers[0]}" means machine')
        return self

    @property
    def rules(self) -> TaskKind:
        usual = TASK_KINDS[self.kind]
        return type(usual)(self) if isinstance(self, usual.Options) else usual

    @property
    def means_machine(self) -> str:
        return "none" if self.criteria else self.machine_answer or self.rules.machine_answers[0]

    @property
    def criterion_names(self) -> list[str]:
        return [criterion.name for criterion in self.criteria] or [OVERALL]

    def allows(self, answer: str, systems: int) -> bool:
        return self.rules.allows(answer, systems)

    def wording(self, language: str) -> dict[str, str]:
        strings = self.rules.strings(language) | self.strings
        # A kind's own instructions ask for naturalness, which may be the opposite of another question.
        if (self.criteria or self.question) and "instructions" not in self.strings:
            strings["instructions"] = strings[
                "criteria_instructions" if self.criteria else "question_instructions"
            ]
        asked = " ".join(criterion.question for criterion in self.criteria)
        return strings | {"question": self.question or asked or strings["question"]}


WITH_OPTIONS: dict[str, type[TaskSpec]] = {
    name: type(f"{kind.title}Task", (kind.Options, TaskSpec), {"__module__": __name__})
    for name, kind in TASK_KINDS.items()
}


def _of_its_kind(data: Any) -> Any:
    kind = data.get("kind") if isinstance(data, dict) else None
    return WITH_OPTIONS[kind].model_validate(data) if isinstance(kind, str) and kind in WITH_OPTIONS else data


AnyTask = Annotated[SerializeAsAny[TaskSpec], BeforeValidator(_of_its_kind)]
