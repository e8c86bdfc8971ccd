from importlib import import_module

from django.apps import AppConfig
from django.conf import settings


class ProjectConfig(AppConfig):
    name = "evalplatform"

    def ready(self) -> None:
        if settings.REDIS_URL:
            import_module("evalplatform.celery")
