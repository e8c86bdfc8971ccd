from collections.abc import Mapping
from importlib import import_module
from typing import Any

from django import forms


class TrialForm(forms.Form):
    """A task kind's form.py subclasses this as `Form`; its template is subject/tasks/KIND.html."""

    criteria = ["overall"]

    def __init__(self, texts: list[str], wording: dict[str, str], data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        self.texts, self.wording = texts, wording

    def answers(self) -> list[str]:
        """Of a valid form: one answer per text, in display order."""
        raise NotImplementedError


def trial_form(
    kind: str,
    texts: list[str],
    wording: dict[str, str],
    data: Mapping[str, Any] | None,
    task: Any = None,
    source: str = "",
) -> TrialForm:
    return import_module(f"annotation.tasks.{kind}.form").Form(texts, wording, data)
