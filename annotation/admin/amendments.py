"""The pages that amend an opened study, and erase people's data."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from annotation.admin.recruiting_forms import Lines
from annotation.models import Study
from annotation.spec.study import TaskSpec
from annotation.studies import amendments
from annotation.studies.change_log import MAX_REASON
from annotation.studies.drafts import locked
from annotation.subjects import erasure
from workspace.admin.base import admin_url, form_page
from workspace.admin.edits import Edit, Input, LinesInput, editing, inputs_of
from workspace.core.phrasing import counted


def reason_input() -> forms.Field:
    return forms.CharField(required=False, max_length=MAX_REASON, help_text="For the log.")


def _page(
    request: HttpRequest,
    study: Study,
    title: str,
    submit: str,
    inputs: dict[str, forms.Field],
    act: Callable[[dict[str, Any], str], str],
    edit: Edit | None = None,
) -> HttpResponse:
    """`act` takes the inputs' values and the account's name, and says what it did."""

    def done(form: forms.Form) -> str:
        with transaction.atomic():
            said = act(form.cleaned_data, request.user.get_username())
        messages.success(request, said)
        return admin_url(study, "live")

    return form_page(request, _form(inputs), done, edit=edit, title=title, submit=submit)


def _form(inputs: dict[str, forms.Field]) -> type[forms.Form]:
    return type("AmendingForm", (forms.Form,), inputs)


def add_seats(request: HttpRequest, study: Study) -> HttpResponse:
    def act(given: dict[str, Any], by: str) -> str:
        amendments.add_seats(study, given["seats"], given["task"], given["reason"], by)
        return " ".join(
            [f"Added {counted(given['seats'], 'seat')}.", amendments.coverage_of(study, given["task"])]
        )

    tasks = [(task.kind, f"{task.kind} (has {task.subjects:,})") for task in study.spec.tasks]
    inputs = {"task": forms.ChoiceField(choices=tasks), "seats": forms.IntegerField(min_value=1)}
    return _page(request, study, "Add seats", "Add", inputs | {"reason": reason_input()}, act)


def remove_seats(request: HttpRequest, study: Study) -> HttpResponse:
    def act(given: dict[str, Any], by: str) -> str:
        amendments.remove_seats(study, given["seats"], given["task"], given["reason"], by)
        return f"Removed {counted(given['seats'], 'seat')}. {amendments.coverage_of(study, given['task'])}"

    def described(task: TaskSpec) -> str:
        spare = amendments.removable_seats(study, task.kind)
        return f"{task.kind} (has {task.subjects:,}, and {spare:,} can go)"

    tasks = {task.kind: described(task) for task in study.spec.tasks}
    seats = forms.IntegerField(min_value=1, help_text="The task's last seats go, if nobody has sat in them.")
    inputs = {"task": forms.ChoiceField(choices=tasks), "seats": seats, "reason": reason_input()}
    return _page(request, study, "Remove seats", "Remove", inputs, act)


def reword(request: HttpRequest, study: Study) -> HttpResponse:
    places: dict[str, tuple[str, str | None]] = {
        f"{task.kind}_instructions": (amendments.INSTRUCTIONS, task.kind) for task in study.spec.tasks
    }
    places[amendments.CONSENT] = (amendments.CONSENT, None)

    def act(given: dict[str, Any], by: str) -> str:
        for name, (key, kind) in places.items():
            amendments.reword(study, key, given[name], kind, given["reason"], by)
        return "Saved. Those who have yet to read the text will see the new one."

    def texts() -> dict[str, forms.Field]:
        area = forms.Textarea({"rows": 7})
        return {
            name: forms.CharField(widget=area, initial=amendments.wording_of(study.spec, *place))
            for name, place in places.items()
        }

    with editing(request, locked(study), lambda: inputs_of(_form(texts())())) as edit:
        return _page(
            request, study, "Fix the wording", "Save", texts() | {"reason": reason_input()}, act, edit
        )


def exclude_items(request: HttpRequest, study: Study) -> HttpResponse:
    def act(given: dict[str, Any], by: str) -> str:
        again = [item for item in study.excluded_items if item not in given["excluded_items"]]
        amendments.set_items_excluded(study, again, False, given["reason"], by)
        amendments.set_items_excluded(study, given["excluded_items"], True, given["reason"], by)
        return f"The results leave out {counted(len(study.excluded_items), 'item')}."

    def stored() -> list[Input]:
        labels = list(study.excluded_items)
        return [
            LinesInput(
                "items", "The list of excluded items", labels, "excluded_items", ", ".join(labels) or "empty"
            )
        ]

    items = Lines("Their judgements stop counting; subjects still see them. Take a line out to undo it.")
    items.initial = study.excluded_items
    with editing(request, locked(study), stored) as edit:
        inputs = {"excluded_items": items, "reason": reason_input()}
        return _page(request, study, "Exclude items", "Save", inputs, act, edit)


def erase(request: HttpRequest, study: Study) -> HttpResponse:
    def act(given: dict[str, Any], by: str) -> str:
        erased = erasure.erase_named(study, given["people"], by)
        return f"Erased the data of {counted(erased, 'subject')}."

    people = Lines("Labels, personal codes or outside ids. Pay them first: they leave the payment list.")
    chosen = study.subjects.filter(label__in=request.GET.getlist("subject"))
    withdrawn = study.subjects.filter(withdrawn_at__isnull=False, erased_at=None)
    people.initial, people.required = [one.label for one in chosen or withdrawn], True
    title = "Erase people's answers and ids? This can't be undone."
    return _page(request, study, title, "Erase", {"people": people}, act)


def anonymise(request: HttpRequest, study: Study) -> HttpResponse:
    def act(given: dict[str, Any], by: str) -> str:
        erasure.anonymise(study, by)
        return "Deleted every outside id and invitation."

    title = "Delete every outside id, and keep the answers? You then can't pay these people, or bar them."
    return _page(request, study, title, "Delete the ids", {}, act)
