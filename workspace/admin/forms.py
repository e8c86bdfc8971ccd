"""These forms and fields are built from a spec's own fields, so that the spec alone validates them."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal, get_args, get_origin

from django import forms
from pydantic.fields import FieldInfo

from workspace.core.type_hints import bare_type
from workspace.teams.access import default_team
from workspace.teams.scopes import Scope


class NumbersField(forms.CharField):
    """This field takes a list of numbers, separated by commas, semicolons or spaces."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return re.findall(r"[^\s,;]+", super().clean(value))


class LinesField(forms.CharField):
    """This field takes a list of names, one on each line, since a name may hold spaces and commas."""

    def __init__(self, help_text: str | None) -> None:
        super().__init__(
            required=False, widget=forms.Textarea({"rows": 2}), help_text=f"{help_text} One on each line."
        )

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class SeveralFilesField(forms.FileField):
    """This field takes several uploaded files at once."""

    widget = SeveralFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        if self.required and not data:
            super().clean(None)  # raises the usual error
        return [forms.FileField.clean(self, file) for file in data or []]


def input_for(info: FieldInfo, *, unset: str = "") -> forms.Field:
    """Build the form field for a field of a spec.

    With `unset`, the input starts empty, and a list of choices shows those words for the empty choice.
    """
    default = None if unset or info.is_required() else info.default
    common: dict[str, Any] = {"required": False, "help_text": info.description or "", "initial": default}
    common["label"] = info.title
    kind, blank = bare_type(info.annotation), [("", unset)] if unset else []
    if get_origin(kind) is Literal:
        if not unset and info.default is None:  # or a browser would send the first choice
            blank = [("", "default")]
        return forms.ChoiceField(choices=[*blank, *((value, value) for value in get_args(kind))], **common)
    if kind is bool and unset:
        return forms.ChoiceField(choices=[*blank, ("yes", "yes"), ("no", "no")], **common)
    by_type = {bool: forms.BooleanField, int: forms.IntegerField, float: forms.FloatField, list: NumbersField}
    return by_type.get(get_origin(kind) or kind, forms.CharField)(**common)


def encoding_input() -> forms.Field:
    """Build the optional field that names an uploaded file's encoding."""
    return forms.CharField(
        required=False, help_text="Needed only if an error asks for it. For example: cp1250 or mac-roman."
    )


class ScopedForm(forms.Form):
    """This form works for one team, which is the default team unless a scope is given."""

    def __init__(self, *args: Any, scope: Scope | None = None, **kwargs: Any) -> None:
        self._scope = scope
        super().__init__(*args, **kwargs)

    @cached_property
    def scope(self) -> Scope:
        return self._scope or Scope(default_team())


class PartForm(ScopedForm):
    """This form edits one table of a spec. An empty input stands for a key that is left out."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields.update(self.inputs())

    def inputs(self) -> dict[str, forms.Field]:
        """Return the form's fields by name. Each subclass defines them."""
        raise NotImplementedError

    def values(self, names: Iterable[str] | None = None) -> dict[str, Any]:
        """Return the cleaned values of the named fields, or of all, without the empty ones."""
        given = {name: self.cleaned_data.get(name) for name in names or self.fields}
        return {name: value for name, value in given.items() if value is not None and value != ""}
