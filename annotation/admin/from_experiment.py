"""This module serves the page that turns an identification experiment into a study."""

from functools import partial

from django import forms
from django.http import HttpRequest, HttpResponse

from annotation.admin.inputs import InputsForm, inputs_for
from annotation.studies.from_experiment import LabellingOptions, create_labelling_study
from modeling.models import Experiment
from workspace.admin.form_pages import form_page
from workspace.admin.pages_admin import admin_url
from workspace.fields import validated
from workspace.teams.access import teams_allowing, visible


def from_experiment(request: HttpRequest) -> HttpResponse:
    """Ask for an experiment and the options, and create a draft in which people label its texts."""

    def create(form: InputsForm) -> str:
        options = validated(LabellingOptions, form.values(LabellingOptions.model_fields))
        return admin_url(create_labelling_study(form.cleaned_data["experiment"], options))

    teams = teams_allowing(request.user, "annotation.add_study")
    experiments = visible(request.user, Experiment.objects.filter(team__in=teams))
    inputs = {"experiment": forms.ModelChoiceField(experiments), **inputs_for(LabellingOptions)}
    make_form = partial(InputsForm, inputs, initial={"experiment": request.GET.get("experiment")})
    title = "Have people label an experiment's texts"
    return form_page(request, make_form, create, title=title, submit="Make the study")
