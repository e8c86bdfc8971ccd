"""This module defines the Django app that holds studies."""

from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"
    verbose_name = "Human evaluation"
