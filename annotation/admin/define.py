"""The page on which a study is defined."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse

from annotation.admin.spec_forms import NEW_STUDY, StudyForms
from annotation.models import Study
from annotation.stimuli.store import stimuli_by_cell
from annotation.studies.access import within
from annotation.studies.drafts import create_study, locked, require_draft, update_study
from annotation.studies.trained_models import design_around
from modeling.models import Corpus, TrainedModel
from workspace.admin.base import admin_url
from workspace.admin.edits import Edit, Input, editing, fact, inputs_of
from workspace.core.errors import InputError
from workspace.models import Team
from workspace.teams.scopes import Scope, scope_for, scope_in


def _suggested(request: HttpRequest, team: Team) -> dict[str, Any]:
    finished = {model.name: model for model in TrainedModel.objects.filter(team=team).exclude(files=[])}
    model = finished.get(request.GET.get("model", ""))
    return NEW_STUDY | (design_around(model) if model else {"corpus": request.GET.get("corpus")})


def define(request: HttpRequest, study: Study | None = None) -> HttpResponse:
    if study is None:
        scope = scope_for(request, "annotation.add_study")
        return _page(request, StudyForms(request, _suggested(request, scope.team), scope), scope)
    if request.method != "POST":  # a POST is refused on its own page, which keeps what was typed
        require_draft(study)
    scope = scope_in(request, study.team)
    with editing(request, locked(study), lambda: _stored_inputs(study, scope)) as edit:
        _count_systems_anew(request, study)
        return _page(request, StudyForms(request, study.spec_data, scope), scope, study, edit)


def _stored_inputs(study: Study, scope: Scope) -> list[Input]:
    """Saving can throw the stimuli away, so they count as shown."""
    forms = StudyForms(HttpRequest(), study.spec_data, scope)
    inputs = [one for form in forms.all_forms() for one in inputs_of(form)]
    return [*inputs, fact("The stimuli", list(stimuli_by_cell(study, "text").items()))]


def _count_systems_anew(request: HttpRequest, study: Study) -> None:
    """Count systems that were added elsewhere as stored, as a formset skips a new row that is unchanged."""
    data, stored = request.POST.copy(), len(study.spec.systems)
    if (rows := data.get("systems-TOTAL_FORMS", "")).isdecimal():
        data["systems-TOTAL_FORMS"], data["systems-INITIAL_FORMS"] = str(max(int(rows), stored)), str(stored)
        request.POST = data  # type: ignore[assignment]


def _page(
    request: HttpRequest,
    forms: StudyForms,
    scope: Scope,
    study: Study | None = None,
    edit: Edit | None = None,
) -> HttpResponse:
    try:
        if not (edit and edit.conflicts) and (given := forms.read()):
            spec, texts = within(scope, given[0], study), given[1]
            if study:
                update_study(study, spec, texts)
            return HttpResponseRedirect(admin_url(study or create_study(scope.team, spec, texts)))
    except InputError as error:
        forms.error = str(error)
    context = {
        "title": "Edit the study" if study else "New study",
        "forms": forms,
        "edit": edit,
        "has_corpora": Corpus.objects.filter(team=scope.team).exists(),
    }
    return TemplateResponse(request, "admin/annotation/define.html", context)
