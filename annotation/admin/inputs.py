"""This module defines the form, inputs and error messages that several pages share."""

from copy import deepcopy
from typing import Any

from django import forms
from django.utils.text import capfirst

from annotation.spec.study import SpecError
from workspace.admin.forms import LinesField, PartForm, input_for
from workspace.core.phrasing import with_stop
from workspace.fields import SpecPart

SEE_BELOW = "Please correct the error below."
Inputs = dict[str, forms.Field]


class InputsForm(PartForm):
    """This form is given its inputs, and so needs no class of its own."""

    def __init__(self, inputs: Inputs, *args: Any, **kwargs: Any) -> None:
        self._inputs = inputs
        super().__init__(*args, **kwargs)

    def inputs(self) -> Inputs:
        return deepcopy(self._inputs)  # forms may share them, and a page may disable some


class Lines(LinesField):
    """This input takes a list of strings, one to a line."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return super().clean(self.prepare_value(value))  # a disabled input is cleaned from its initial value


def inputs_for(part: type[SpecPart], *names: str) -> Inputs:
    """Build the inputs for the named keys of a part of the spec, or for all its keys."""
    return {name: input_for(part.model_fields[name]) for name in names or part.model_fields}


def show_error(form: forms.BaseForm, error: SpecError, keys: list[str | int]) -> None:
    """Show an error beside the input that the first key names, or above the form if it has no such input."""
    form.add_error(
        str(keys[0]) if keys and keys[0] in form.fields else None, with_stop(capfirst(error.problem))
    )
