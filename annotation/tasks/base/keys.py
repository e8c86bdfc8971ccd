"""This module holds the keys that a [[tasks]] table has, whatever its kind."""

from pydantic import Field

from workspace.fields import Label, SpecPart, Text


class Criterion(SpecPart):
    """A criterion is one of several questions that a task asks about the same texts."""

    name: Label  # in tables; subjects don't see it
    question: Text
    low: Label | None = None  # what the ends of a rating scale mean
    high: Label | None = None


class TaskKeys(SpecPart):
    """These are the keys of every task. `TaskSpec` validates them against the task's kind."""

    kind: str
    subjects: int = Field(ge=1, le=10_000)
    question: Text | None = None
    machine_answer: str | None = None
    criteria: list[Criterion] = Field([], max_length=20)
    strings: dict[str, Text] = {}
