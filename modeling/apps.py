"""This module names the modeling app for Django and its admin."""

from django.apps import AppConfig


class ModelingConfig(AppConfig):
    name = "modeling"
    verbose_name = "Texts and models"
