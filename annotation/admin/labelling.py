"""The page that turns an identification experiment into a study."""

from django.urls import URLPattern

from workspace.admin import PagesAdmin


def urls(admin: PagesAdmin) -> list[URLPattern]:
    return []
