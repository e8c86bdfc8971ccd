"""Keeping a form from overwriting a change that its page didn't show.

A page carries a digest of each stored value that it showed. If one has changed by the time the form is sent,
nothing is saved. The page comes back with the changes named and merged into what was typed.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest, QueryDict
from django.utils.text import capfirst
from pydantic import TypeAdapter, ValidationError

from workspace.core.errors import InputError

SHOWN = "shown"  # the hidden input
_DIGESTS = TypeAdapter(dict[str, list[str]])


@dataclass(frozen=True)
class Input:
    """An input whose value comes from the database. Without a `name`, it is only read."""

    key: str  # the same on every load of the page
    label: str  # empty for a hidden or disabled input, whose change is no conflict
    values: list[str]  # as a browser would send them
    name: str = ""
    words: str = ""  # the values for a reader; empty if they are too many to show

    def typed(self, data: QueryDict) -> list[str]:
        return _tidy(data.getlist(self.name))

    def put(self, data: QueryDict, values: list[str]) -> None:
        data.setlist(self.name, values)

    def merged(self, typed: list[str], shown: list[str]) -> list[str]:
        """Keep what was typed, and give an untouched input the stored value."""
        return self.values if _digests(typed) == shown else typed


class SetInput(Input):
    """An input with several values, in which both sides' additions and removals stand."""

    def merged(self, typed: list[str], shown: list[str]) -> list[str]:
        was = set(shown)
        either = dict.fromkeys([*typed, *self.values])
        both = set(typed) & set(self.values)
        return [value for value in either if value in both or _digest(value) not in was]


class LinesInput(SetInput):
    """A set that is typed into a text area, one value to a line."""

    def typed(self, data: QueryDict) -> list[str]:
        return _tidy(data.get(self.name, "").splitlines())

    def put(self, data: QueryDict, values: list[str]) -> None:
        data[self.name] = "\n".join(values)


@dataclass(frozen=True)
class NthInput(Input):
    """One of several inputs that share a name."""

    place: int = 0

    def typed(self, data: QueryDict) -> list[str]:
        return _tidy(data.getlist(self.name)[self.place : self.place + 1])

    def put(self, data: QueryDict, values: list[str]) -> None:
        every = data.getlist(self.name)
        every[self.place : self.place + 1] = values or [""]
        data.setlist(self.name, every)


def fact(label: str, value: Any, words: str = "") -> Input:
    """Describe something that the form can't edit, but relies on or may throw away."""
    return Input(label, label, [json.dumps(value, sort_keys=True)], words=words)


def inputs_of(form: forms.BaseForm, title: str | None = None, key: str = "") -> list[Input]:
    """Describe the inputs of an unbound form. `key` stands for a prefix that may change."""
    if title is None:
        title = " ".join(str(int(w) + 1) if w.isdecimal() else w for w in (form.prefix or "").split("-"))
    found = []
    for own in form:
        if isinstance(own.field, forms.FileField):
            continue
        value = own.value()
        if isinstance(own.field.widget, forms.CheckboxInput):
            values, words = (["on"], "yes") if value else ([], "no")
        else:
            values = _tidy(value if isinstance(value, list | tuple) else [value])
            names = {str(choice): str(name) for choice, name in getattr(own.field, "choices", ())}
            words = ", ".join(names.get(one, one) for one in values) or "empty"
        is_edited = not (own.is_hidden or own.field.disabled)
        label = capfirst(f"{title}: {own.label}" if title else str(own.label)) if is_edited else ""
        kind = SetInput if getattr(own.field.widget, "allow_multiple_selected", False) else Input
        found.append(kind(f"{key}-{own.name}" if key else own.html_name, label, values, own.html_name, words))
    return found


@dataclass(frozen=True)
class Conflict:
    label: str
    stored: str
    was_typed: bool = False  # the form holds another value, which the next save stores


@dataclass(frozen=True)
class Edit:
    """What a page needs for admin/edit.html. A view saves nothing while there are `conflicts`."""

    inputs: Sequence[Input]
    conflicts: list[Conflict] = field(default_factory=list)

    @property
    def shown(self) -> str:
        return json.dumps({one.key: _digests(one.values) for one in self.inputs if one.values})

    def require_unchanged(self) -> None:
        """Refuse a button, which has nothing typed to keep."""
        if self.conflicts:
            first = self.conflicts[0]
            now = f", and is now: {first.stored}" if first.stored else ""
            raise InputError(f"Nothing was done. {first.label} has changed since the page was loaded{now}.")


@contextmanager
def editing(
    request: HttpRequest, lock: AbstractContextManager[Any], read: Callable[[], Sequence[Input]]
) -> Iterator[Edit]:
    """Compare what a POST's page showed with what `read` finds now, and hold `lock` for the save.

    Where they differ, `request.POST` becomes the merged values, so bind the forms inside.
    """
    if request.method != "POST":
        yield Edit(read())
        return
    with lock:
        inputs = read()
        # A POST that no page of ours made has shown nothing, like a command.
        yield Edit(inputs, _merge(request, inputs) if SHOWN in request.POST else [])


def _merge(request: HttpRequest, inputs: Sequence[Input]) -> list[Conflict]:
    try:
        shown = _DIGESTS.validate_json(request.POST[SHOWN])
    except ValidationError as error:
        raise BadRequest("The form is damaged. Load its page anew.") from error
    data, conflicts = request.POST.copy(), []
    for one in inputs:
        if _digests(one.values) == (was := shown.pop(one.key, [])):
            continue
        values = one.values
        if one.name:
            if (typed := one.typed(data)) == one.values:  # both made the same change
                continue
            one.put(data, values := one.merged(typed, was))
        if one.label:
            is_replaced = values != one.values and not isinstance(one, SetInput)
            conflicts.append(Conflict(one.label, one.words, is_replaced))
    if shown:
        conflicts.append(Conflict("An entry that the page showed", "removed"))
        for name in shown.keys() & data.keys():
            if _digests(_tidy(data.getlist(name))) == shown[name]:
                del data[name]
    request.POST = data  # type: ignore[assignment]
    return conflicts


def _tidy(values: Iterable[Any]) -> list[str]:
    """Drop the differences that a trip through a browser makes."""
    texts = ("\n".join(str(value).strip().splitlines()) for value in values if value is not None)
    return [text for text in texts if text]


def _digest(value: str) -> str:
    return sha256("\n".join(value.strip().splitlines()).encode()).hexdigest()[:12]


def _digests(values: Iterable[str]) -> list[str]:
    return sorted(map(_digest, values))
