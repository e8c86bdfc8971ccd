"""This module keeps Django's own change pages from overwriting a change that they didn't show."""

from functools import partial
from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets, unquote
from django.core.exceptions import ValidationError
from django.db import transaction
from django.forms import BaseInlineFormSet
from django.http import HttpRequest, QueryDict

from workspace.admin.edit_conflicts import SHOWN, Input, editing, inputs_of

REFUSED = "workspace.edit_refused"  # marks a request whose form must not be saved


class GuardedChanges(admin.ModelAdmin):
    """This admin saves nothing if the object or its inline rows changed after the page was loaded."""

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> Any:
        obj = self.get_object(request, unquote(object_id))
        if obj is None or not self.has_change_permission(request, obj):
            return super().change_view(request, object_id, form_url, extra_context)
        with editing(request, transaction.atomic(), partial(self._stored_inputs, request, obj)) as edit:
            request.META[REFUSED] = bool(edit.conflicts)
            # The list of conflicts takes the place of "Please correct the error below".
            context = {"edit": edit, **({"errors": []} if edit.conflicts else {}), **(extra_context or {})}
            return super().change_view(request, object_id, form_url, context)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change=change, **kwargs)
        return type(form.__name__, (_Refusing, form), {}) if request.META.get(REFUSED) else form

    def _stored_inputs(self, request: HttpRequest, obj: Any) -> list[Input]:
        """Describe the stored values of the object's form and its inline forms.

        For a POST, also lock the rows, and move the posted inline rows to the places that they have now.
        """
        is_post = request.method == "POST"
        if is_post:
            obj = self.model.objects.select_for_update().filter(pk=obj.pk).first() or obj
        fields = flatten_fieldsets(self.get_fieldsets(request, obj))
        inputs = inputs_of(self.get_form(request, obj, change=True, fields=fields)(instance=obj))
        for formset_class, inline in self.get_formsets_with_inlines(request, obj):
            rows = inline.get_queryset(request)
            formset = formset_class(instance=obj, queryset=rows.select_for_update() if is_post else rows)
            for form in formset.initial_forms:
                inputs += inputs_of(form, str(form.instance), f"{formset.prefix}-id{form.instance.pk}")
            if SHOWN in request.POST:
                request.POST = _in_stored_order(request.POST, formset)  # type: ignore[assignment]
        return inputs


class _Refusing:
    """This mixin makes a form invalid, so that Django shows it again and saves nothing."""

    def clean(self) -> None:
        raise ValidationError("This has changed since the page was loaded.")


def _in_stored_order(posted: QueryDict, formset: BaseInlineFormSet) -> QueryDict:
    """Renumber the posted rows: one for each stored row, and then the new ones. Deleted ones drop out."""
    prefix, data = formset.prefix, posted.copy()
    rows: dict[str, dict[str, list[str]]] = {}
    for name, values in posted.lists():
        number, _, field = name.removeprefix(f"{prefix}-").partition("-")
        if name.startswith(f"{prefix}-") and number.isdecimal():
            rows.setdefault(number, {})[field] = values
            del data[name]
    by_id = {row.get("id", [""])[0]: row for row in rows.values()}
    stored = [by_id.get(str(form.instance.pk), {}) for form in formset.initial_forms]
    ordered = stored + [row for row in rows.values() if not row.get("id", [""])[0]]
    for place, row in enumerate(ordered):
        for field, values in row.items():
            data.setlist(f"{prefix}-{place}-{field}", values)
    data[f"{prefix}-INITIAL_FORMS"], data[f"{prefix}-TOTAL_FORMS"] = str(len(stored)), str(len(ordered))
    return data
