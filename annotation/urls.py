"""This module defines the one address of a study for its subjects."""

from django.urls import path

from annotation.web.views import take_part

urlpatterns = [path("<slug:slug>/", take_part, name="take_part")]
