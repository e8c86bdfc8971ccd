"""Every route of the URLconf, so that a test covers a new page without naming it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from django.apps import apps
from django.contrib import admin
from django.urls import get_resolver

PARAMETER = re.compile(r"\(\?P<(?P<name>\w+)>[^)]*\)|<(?:(?P<kind>\w+):)?(?P<typed>\w+)>")


@dataclass(frozen=True)
class Route:
    pattern: str
    name: str
    view: Callable

    @property
    def parameters(self):
        return [found["name"] or found["typed"] for found in PARAMETER.finditer(self.pattern)]

    @property
    def model(self):
        """Whose admin it belongs to, if any."""
        for model in admin.site._registry:
            if self.pattern.startswith(f"/admin/{model._meta.app_label}/{model._meta.model_name}/"):
                return model
        return None

    @property
    def needs(self):
        """The permission that one of our own pages declares."""
        return getattr(self.view, "needs", None)

    def url(self, **values):
        """A parameter that isn't given is 1."""
        return PARAMETER.sub(lambda found: str(values.get(found["name"] or found["typed"], 1)), self.pattern)


def all_routes(resolver=None, prefix="/"):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = prefix + str(entry.pattern).removeprefix("^").removesuffix("$")
        if hasattr(entry, "url_patterns"):
            yield from all_routes(entry, pattern)
        else:
            yield Route(pattern, entry.name or "", entry.callback)


def everything_stored():
    """But for sessions, logins and the record of forms that were sent."""
    return {
        model._meta.label: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in ("sessions", "axes", "contenttypes")
        and model._meta.model_name not in ("permission", "submission")
    }
