"""This module keeps a form from overwriting a change that its page didn't show.

A page carries a digest of each stored value that it showed. If one has changed by the time the form is sent,
nothing is saved. The page comes back with the changes named, and merged into what was typed.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from hashlib import sha256

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest, QueryDict
from django.utils.text import capfirst

from workspace.core.errors import InputError

SHOWN = "shown"  # the name of the hidden input that carries the digests


@dataclass(frozen=True)
class Input:
    """This describes a form input whose value comes from the database. Without a `name`, it is only read."""

    key: str  # the same on every load of the page
    label: str  # empty for a hidden or disabled input, whose change is no conflict
    values: list[str]  # as a browser would send them
    name: str = ""
    words: str = ""  # the values as a message shows them; empty if they are too many to show

    def typed(self, data: QueryDict) -> list[str]:
        """Return the values that the user sent for this input."""
        return _cleaned(data.getlist(self.name))

    def put(self, data: QueryDict, values: list[str]) -> None:
        """Replace this input's values in the posted data."""
        data.setlist(self.name, values)

    def merged(self, typed: list[str], shown: list[str]) -> list[str]:
        """Return what the user typed, or the stored values if the user left the input as it was shown."""
        return self.values if _digests(typed) == shown else typed


class SetInput(Input):
    """This input has several values, and a merge keeps the additions and removals of both users."""

    def merged(self, typed: list[str], shown: list[str]) -> list[str]:
        old_digests = set(shown)
        either = dict.fromkeys([*typed, *self.values])
        both = set(typed) & set(self.values)
        return [value for value in either if value in both or _digest(value) not in old_digests]


class LinesInput(SetInput):
    """This input is a set of values that are typed into a text area, one on each line."""

    def typed(self, data: QueryDict) -> list[str]:
        return _cleaned(data.get(self.name, "").splitlines())

    def put(self, data: QueryDict, values: list[str]) -> None:
        data[self.name] = "\n".join(values)


@dataclass(frozen=True)
class NthInput(Input):
    """This input is one of several that share a name, and is found by its place among them."""

    place: int = 0

    def typed(self, data: QueryDict) -> list[str]:
        return _cleaned(data.getlist(self.name)[self.place : self.place + 1])

    def put(self, data: QueryDict, values: list[str]) -> None:
        posted = data.getlist(self.name)
        posted[self.place : self.place + 1] = values or [""]
        data.setlist(self.name, posted)


def read_only_input(label: str, value: object, words: str = "") -> Input:
    """Describe a stored value that the form can't edit, but relies on or may throw away."""
    return Input(label, label, [json.dumps(value, sort_keys=True)], words=words)


def inputs_of(form: forms.BaseForm, title: str | None = None, key: str = "") -> list[Input]:
    """Describe the inputs of an unbound form. Give `key` if the form's prefix may change between loads."""
    if title is None:
        title = " ".join(str(int(w) + 1) if w.isdecimal() else w for w in (form.prefix or "").split("-"))
    inputs = []
    for bound in form:
        if isinstance(bound.field, forms.FileField):
            continue
        value = bound.value()
        if isinstance(bound.field.widget, forms.CheckboxInput):
            values, words = (["on"], "yes") if value else ([], "no")
        else:
            values = _cleaned(value if isinstance(value, list | tuple) else [value])
            names = {str(choice): str(name) for choice, name in getattr(bound.field, "choices", ())}
            words = ", ".join(names.get(text, text) for text in values) or "empty"
        is_editable = not (bound.is_hidden or bound.field.disabled)
        label = capfirst(f"{title}: {bound.label}" if title else str(bound.label)) if is_editable else ""
        kind = SetInput if getattr(bound.field.widget, "allow_multiple_selected", False) else Input
        stable_key = f"{key}-{bound.name}" if key else bound.html_name
        inputs.append(kind(stable_key, label, values, bound.html_name, words))
    return inputs


@dataclass(frozen=True)
class Conflict:
    """A conflict is a stored value that has changed since the page was loaded."""

    label: str
    stored: str
    was_typed: bool = False  # the form holds another value, which the next save stores


@dataclass(frozen=True)
class Edit:
    """An edit holds what admin/edit.html shows. A view must save nothing while it has `conflicts`."""

    inputs: Sequence[Input]
    conflicts: list[Conflict] = field(default_factory=list)

    @property
    def shown(self) -> str:
        """Return the digests of the stored values as JSON, for the page's hidden input."""
        return json.dumps({entry.key: _digests(entry.values) for entry in self.inputs if entry.values})

    def require_unchanged(self) -> None:
        """Raise InputError if there is a conflict. It suits a button, which has no typing to keep."""
        if self.conflicts:
            first = self.conflicts[0]
            now = f", and is now: {first.stored}" if first.stored else ""
            raise InputError(f"Nothing was done. {first.label} has changed since the page was loaded{now}.")


@contextmanager
def editing(
    request: HttpRequest, lock: AbstractContextManager[object], read: Callable[[], Sequence[Input]]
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
    """Merge the stored changes into `request.POST`, and return them as conflicts."""
    from pydantic import TypeAdapter, ValidationError  # slow to import, and every command loads the admin

    try:
        shown = TypeAdapter(dict[str, list[str]]).validate_json(request.POST[SHOWN])
    except ValidationError as error:
        raise BadRequest("The form is damaged. Please reload its page.") from error
    data, conflicts = request.POST.copy(), []
    for stored in inputs:
        if _digests(stored.values) == (old_digests := shown.pop(stored.key, [])):
            continue
        values = stored.values
        if stored.name:
            if (typed := stored.typed(data)) == stored.values:  # both made the same change
                continue
            stored.put(data, values := stored.merged(typed, old_digests))
        if stored.label:
            is_replaced = values != stored.values and not isinstance(stored, SetInput)
            conflicts.append(Conflict(stored.label, stored.words, is_replaced))
    if shown:
        conflicts.append(Conflict("An entry that the page showed", "removed"))
        for name in shown.keys() & data.keys():
            if _digests(_cleaned(data.getlist(name))) == shown[name]:
                del data[name]
    request.POST = data  # type: ignore[assignment]
    return conflicts


def _cleaned(values: Iterable[object]) -> list[str]:
    """Return the values as texts, without the differences in white space that a browser makes."""
    texts = ("\n".join(str(value).strip().splitlines()) for value in values if value is not None)
    return [text for text in texts if text]


def _digest(value: str) -> str:
    return sha256("\n".join(value.strip().splitlines()).encode()).hexdigest()[:12]


def _digests(values: Iterable[str]) -> list[str]:
    return sorted(map(_digest, values))
