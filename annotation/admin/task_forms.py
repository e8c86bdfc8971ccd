"""The tasks and strings of a spec as forms."""

from typing import Any

from django import forms

from annotation.tasks.kind import TaskKind
from workspace.forms import PartForm


class StringsForm(PartForm):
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


class TaskForm(PartForm):
    def __init__(self, kind: TaskKind, language: str, data: Any, initial: dict[str, Any]) -> None:
        self.kind, self._defaults = kind, kind.strings(language)
        super().__init__(data, initial=initial, prefix=kind.name)
        self.strings = StringsForm(
            self._defaults, data, initial=initial.get("strings"), prefix=f"{kind.name}-strings"
        )

    def inputs(self) -> dict[str, forms.Field]:
        return {
            "subjects": forms.IntegerField(required=False, help_text="Empty or 0 leaves this task out."),
            "question": forms.CharField(
                required=False, widget=forms.Textarea({"placeholder": self._defaults["question"], "rows": 2})
            ),
            "machine_answer": forms.ChoiceField(
                required=False,
                choices=[("", "–"), *((answer, answer) for answer in self.kind.machine_answers)],
                help_text="If you reword the question: the answer that now means machine-written.",
            ),
        }

    def task(self) -> dict[str, Any]:
        return {"kind": self.kind.name, **self.values(), "strings": self.strings.values()}
