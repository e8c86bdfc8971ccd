"""This module defines the admin's forms for the tasks and strings of a spec."""

import re
from typing import Any, get_origin

from django import forms

from annotation.admin.inputs import Lines
from annotation.tasks.base.keys import Criterion
from annotation.tasks.base.kind import TaskKind
from workspace.admin.forms import PartForm, input_for


class StringsForm(PartForm):
    """This form has an input for each string, with the default as its placeholder."""

    def __init__(self, defaults: dict[str, str], *args: Any, **kwargs: Any) -> None:
        self._defaults = {key: text for key, text in defaults.items() if key != "question"}
        super().__init__(*args, **kwargs)

    def inputs(self) -> dict[str, forms.Field]:
        return {
            key: forms.CharField(
                required=False, widget=forms.Textarea({"placeholder": text, "rows": 1 + len(text) // 60})
            )
            for key, text in self._defaults.items()
        }


class CriteriaField(forms.CharField):
    """This field has a line for each criterion: name | question, and for a rating optionally | low | high."""

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        parts = ([criterion.get(key, "") for key in Criterion.model_fields] for criterion in value)
        return "\n".join(
            " | ".join(" ".join(p.split()).replace("|", "\\|") for p in line).removesuffix(" |  | ")
            for line in parts
        )

    def clean(self, value: Any) -> list[dict[str, str]]:
        criteria = []
        for line in filter(str.strip, super().clean(value).splitlines()):
            parts = [part.strip().replace("\\|", "|") for part in re.split(r"(?<!\\)\|", line)]
            if len(parts) not in (2, 4) or not all(parts[:2]):
                raise forms.ValidationError(f"Write “{line[:60]}” as: name | question")
            criteria.append(
                {key: part for key, part in zip(Criterion.model_fields, parts, strict=False) if part}
            )
        return criteria


class TaskForm(PartForm):
    """This form edits the task of one kind: the keys of every task, and the kind's options."""

    def __init__(self, kind: TaskKind, language: str, data: Any, initial: dict[str, Any]) -> None:
        self.kind, self._defaults = kind, kind.strings(language)
        super().__init__(data, initial=initial, prefix=kind.name)
        self.strings = StringsForm(
            self._defaults, data, initial=initial.get("strings"), prefix=f"{kind.name}-strings"
        )

    def inputs(self) -> dict[str, forms.Field]:
        inputs: dict[str, forms.Field] = {
            "subjects": forms.IntegerField(required=False, help_text="Empty or 0 leaves this task out."),
            "question": forms.CharField(
                required=False, widget=forms.Textarea({"placeholder": self._defaults["question"], "rows": 2})
            ),
            "machine_answer": forms.ChoiceField(
                required=False,
                choices=[("", "–"), *((answer, answer) for answer in self.kind.rules.machine_answers)],
                help_text="If you reword the question: the answer that now means machine-written.",
            ),
            "criteria": CriteriaField(
                required=False,
                widget=forms.Textarea({"rows": 2}),
                help_text="To ask several questions, a line for each: name | question"
                + (" | low end | high end" if "low" in self._defaults else ""),
            ),
        }
        if len(self.kind.rules.machine_answers) == 1:
            del inputs["machine_answer"]
        for name, info in self.kind.rules.model_fields.items():
            inputs[name] = Lines(info.description) if get_origin(info.annotation) is list else input_for(info)
        return inputs

    def task(self) -> dict[str, Any]:
        """Return a valid form's values as a [[tasks]] table."""
        return {"kind": self.kind.name, **self.values(), "strings": self.strings.values()}
