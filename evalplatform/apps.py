from importlib import import_module

from django.apps import AppConfig
from django.conf import settings
from django.contrib.admin import apps as admin_apps


class AdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "evalplatform.web.admin_site.Site"


class ProjectConfig(AppConfig):
    name = "evalplatform"

    def ready(self) -> None:
        if settings.REDIS_URL:
            import_module("evalplatform.celery")
