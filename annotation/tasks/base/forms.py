import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from itertools import count
from typing import Any

from django import forms

from annotation.spec.task import WITH_OPTIONS, TaskSpec

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]*")


@dataclass(frozen=True)
class Question:
    """One criterion on a page."""

    prefix: str  # of its inputs' names
    text: str  # empty if it is the page's heading
    low: str
    high: str


class TrialForm(forms.Form):
    """A task kind's form.py subclasses this as `Form`; its template is subject/tasks/KIND.html."""

    kind: str

    def __init__(
        self,
        texts: list[str],
        wording: dict[str, str],
        data: Mapping[str, Any] | None,
        task: TaskSpec | None = None,
        source: str = "",
    ) -> None:
        super().__init__(data)
        self.texts, self.wording, self.source = texts, wording, source
        self.task: Any = task or WITH_OPTIONS[self.kind](kind=self.kind, subjects=1)
        self.criteria = self.task.criterion_names
        low, high = wording.get("low", ""), wording.get("high", "")
        self.questions = [
            Question(f"c{number}-", one.question, one.low or low, one.high or high)
            for number, one in enumerate(self.task.criteria, 1)
        ] or [Question("", "", low, high)]
        for question in self.questions:
            self.fields.update({question.prefix + name: field for name, field in self.inputs().items()})

    def inputs(self) -> dict[str, forms.Field]:
        """Of one question."""
        return {}

    def read(self, given: list[str]) -> list[str]:
        """One question's inputs, as an answer per text."""
        return given

    def given(self, question: Question) -> list[str]:
        return [self.cleaned_data.get(question.prefix + name, "") for name in self.inputs()]

    def answers(self) -> list[str]:
        """Of a valid form: an answer per text in display order, criterion after criterion."""
        return [answer for question in self.questions for answer in self.read(self.given(question))]

    def error_text(self) -> str:
        return self.wording["invalid"]

    def answer_keys(self) -> list[str]:
        """Return what a subject types to choose each of a question's answers."""
        return []

    def has_long_keys(self) -> bool:
        """Tell whether one key starts another, as 1 starts 10, which the page then has to explain."""
        keys = set(self.answer_keys())
        return any(key[:end] in keys for key in keys for end in range(1, len(key)))

    def per_text(self, name: str) -> list[tuple[str, list[tuple[Question, forms.BoundField]]]]:
        """Each text with its input for each question. Those are named NAME_1, NAME_2 and so on."""
        return [
            (text, [(question, self[f"{question.prefix}{name}_{place}"]) for question in self.questions])
            for place, text in enumerate(self.texts, 1)
        ]


class ChoiceForm(TrialForm):
    """One choice for each question, posted as `answer`."""

    def options(self) -> list[tuple[str, str]]:
        """Values and their labels."""
        raise NotImplementedError

    def inputs(self) -> dict[str, forms.Field]:
        return {"answer": forms.ChoiceField(choices=self.options())}

    def answer_keys(self) -> list[str]:
        """Number the options. One that is itself a whole number keeps it, or 1 would choose the class 0."""
        labels = [label for _, label in self.options()]
        own = {label for label in labels if WHOLE_NUMBER.fullmatch(label) and labels.count(label) == 1}
        free = (key for key in map(str, count(1)) if key not in own)
        return [label if label in own else next(free) for label in labels]

    def keyed_options(self) -> list[tuple[str, str, str]]:
        """Return each option's value, label and key."""
        return [(*option, key) for option, key in zip(self.options(), self.answer_keys(), strict=True)]

    def choices(self) -> list[tuple[Question, forms.BoundField]]:
        return [(question, self[f"{question.prefix}answer"]) for question in self.questions]


def trial_form(
    kind: str,
    texts: list[str],
    wording: dict[str, str],
    data: Mapping[str, Any] | None,
    task: TaskSpec | None = None,
    source: str = "",
) -> TrialForm:
    return import_module(f"annotation.tasks.{kind}.form").Form(texts, wording, data, task, source)
