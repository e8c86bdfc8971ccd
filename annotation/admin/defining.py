"""The page on which a study is defined."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse

from annotation.admin.naming import within
from annotation.admin.spec_forms import NEW_STUDY, StudyForms
from annotation.definition import create_study, require_draft, update_study
from annotation.models import Study
from annotation.trained import design_around
from modeling.models import Corpus, TrainedModel
from workspace.admin import admin_url
from workspace.errors import InputError
from workspace.models import Team
from workspace.scopes import scope_for, scope_in


def _suggested(request: HttpRequest, team: Team) -> dict[str, Any]:
    finished = {model.name: model for model in TrainedModel.objects.filter(team=team).exclude(files=[])}
    model = finished.get(request.GET.get("model", ""))
    return NEW_STUDY | (design_around(model) if model else {"corpus": request.GET.get("corpus")})


def define(request: HttpRequest, study: Study | None = None) -> HttpResponse:
    if study:
        require_draft(study)
    scope = scope_in(request, study.team) if study else scope_for(request, "annotation.add_study")
    forms = StudyForms(request, study.spec_data if study else _suggested(request, scope.team), scope)
    try:
        if given := forms.read():
            spec, texts = within(scope, given[0], study), given[1]
            if study:
                update_study(study, spec, texts)
            return HttpResponseRedirect(admin_url(study or create_study(scope.team, spec, texts)))
    except InputError as error:
        forms.error = str(error)
    context = {
        "title": "Edit the study" if study else "New study",
        "forms": forms,
        "has_corpora": Corpus.objects.filter(team=scope.team).exists(),
    }
    return TemplateResponse(request, "admin/annotation/define.html", context)
