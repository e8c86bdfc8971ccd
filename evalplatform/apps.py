"""This module defines the Django app of the project itself, and its settings for the admin."""

from django.apps import AppConfig
from django.conf import settings
from django.contrib import admin
from django.contrib.admin import apps as admin_apps
from django.core import checks


class AdminConfig(admin_apps.SimpleAdminConfig):
    """This config lets urls.py import the admin's pages, so that commands and jobs start without them."""

    default = False
    default_site = "evalplatform.web.admin_site.Site"

    def ready(self) -> None:
        super().ready()
        checks.register(_check_admin_pages, checks.Tags.admin)


def _check_admin_pages(**options: object) -> list[checks.CheckMessage]:
    """Import the admin's pages and check them. Django's own check may run before they are imported."""
    admin.autodiscover()
    return admin.site.check(None)


class ProjectConfig(AppConfig):
    """The project's app points Celery at Redis if there is one."""

    name = "evalplatform"

    def ready(self) -> None:
        if settings.REDIS_URL:
            import evalplatform.celery  # noqa: F401
