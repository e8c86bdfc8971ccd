"""The page on which a study is defined."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse

from annotation.admin.spec_forms import NEW_STUDY, StudyForms
from annotation.definition import create_study, require_draft, update_study
from annotation.models import Study
from annotation.trained import design_around
from modeling.models import Corpus, TrainedModel
from workspace.admin import admin_url
from workspace.errors import InputError
from workspace.teams import default_team


def _suggested(request: HttpRequest) -> dict[str, Any]:
    finished = {model.name: model for model in TrainedModel.objects.exclude(files=[])}
    model = finished.get(request.GET.get("model", ""))
    return NEW_STUDY | (design_around(model) if model else {"corpus": request.GET.get("corpus")})


def define(request: HttpRequest, study: Study | None = None) -> HttpResponse:
    if study:
        require_draft(study)
    forms = StudyForms(request, study.spec_data if study else _suggested(request))
    try:
        if given := forms.read():
            if study:
                update_study(study, *given)
            return HttpResponseRedirect(admin_url(study or create_study(default_team(), *given)))
    except InputError as error:
        forms.error = str(error)
    context = {
        "title": "Edit the study" if study else "New study",
        "forms": forms,
        "has_corpora": Corpus.objects.exists(),
    }
    return TemplateResponse(request, "admin/annotation/define.html", context)
