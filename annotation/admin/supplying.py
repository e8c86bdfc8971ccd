"""The pages that bring continuations from elsewhere."""

from django.urls import URLPattern

from workspace.admin import PagesAdmin


def urls(admin: PagesAdmin) -> list[URLPattern]:
    return []
