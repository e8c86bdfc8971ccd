"""The page that turns an identification experiment into a study."""

from functools import partial
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from annotation.studies.from_experiment import Labelled, study_of_experiment
from modeling.models import Experiment
from workspace.admin.base import PagesAdmin, admin_url, form_page
from workspace.admin.forms import PartForm, input_for
from workspace.fields import validated
from workspace.teams.access import teams_allowing, visible


class LabellingForm(PartForm):
    def __init__(self, request: HttpRequest, *args: Any) -> None:
        teams = teams_allowing(request.user, "annotation.add_study")
        self._experiments = visible(request.user, Experiment.objects.filter(team__in=teams))
        super().__init__(*args, initial={"experiment": request.GET.get("experiment")})

    def inputs(self) -> dict[str, forms.Field]:
        fields = {name: input_for(info) for name, info in Labelled.model_fields.items()}
        return {"experiment": forms.ModelChoiceField(self._experiments), **fields}


def from_experiment(request: HttpRequest) -> HttpResponse:
    def made(form: LabellingForm) -> str:
        asked = validated(Labelled, form.values(Labelled.model_fields))
        return admin_url(study_of_experiment(form.cleaned_data["experiment"], asked))

    title = "Have people label an experiment's texts"
    return form_page(request, partial(LabellingForm, request), made, title=title, submit="Make the study")


def urls(admin: PagesAdmin) -> list[URLPattern]:
    return [admin.list_page("label", from_experiment, needs="add")]
