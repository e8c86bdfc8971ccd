"""The pages that run a study with outside subjects."""

from django.urls import URLPattern

from workspace.admin import PagesAdmin


def urls(admin: PagesAdmin) -> list[URLPattern]:
    return []
