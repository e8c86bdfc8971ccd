"""Django's list filters offer every related row's values. These offer those of the listed rows alone."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import get_fields_from_path
from django.db import models


class ListedValuesFilter(admin.AllValuesFieldListFilter):
    def __init__(
        self, field: Any, request: Any, params: Any, model: Any, model_admin: Any, field_path: str
    ) -> None:
        super().__init__(field, request, params, model, model_admin, field_path)
        listed = model_admin.get_queryset(request).order_by(field_path)
        self.lookup_choices = listed.values_list(field_path, flat=True).distinct()


def discreet(model: type[models.Model], entry: Any) -> Any:
    """An entry of `list_filter`, with such a filter where it needs one."""
    if not isinstance(entry, str):
        return entry
    field: Any = get_fields_from_path(model, entry)[-1]
    if field.is_relation:
        return entry, admin.RelatedOnlyFieldListFilter
    has_fixed_choices = field.choices or isinstance(field, models.BooleanField | models.DateField)
    return entry if has_fixed_choices else (entry, ListedValuesFilter)
