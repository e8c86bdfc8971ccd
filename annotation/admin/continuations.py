"""This module serves the pages that export a study's prompts, and take continuations made elsewhere."""

from functools import partial

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase

from annotation.admin.inputs import Inputs, InputsForm
from annotation.generation.prompts import PROMPT_FORMATS
from annotation.generation.supplied import read_continuations
from annotation.models import Study
from annotation.stimuli import continuations
from annotation.studies import build_jobs
from annotation.studies.drafts import locked, require_draft
from workspace.admin.downloads import download_table
from workspace.admin.edit_conflicts import editing, read_only_input
from workspace.admin.form_pages import form_page
from workspace.admin.forms import encoding_input
from workspace.admin.pages_admin import admin_url
from workspace.core.phrasing import counted
from workspace.files.text import read_text

FILE_HINT = (
    "CSV, XLSX or JSON with the columns prompt and continuation. A prompt's further rows are its redraws. "
    "It replaces the system's earlier file, and the stimuli are built anew."
)


def export_prompts(request: HttpRequest, study: Study, file_format: str) -> HttpResponseBase:
    if file_format not in PROMPT_FORMATS:
        raise Http404
    return download_table(continuations.prompts_of(study).table, f"{study.slug}-prompts", file_format)


def supply(request: HttpRequest, study: Study) -> HttpResponse:
    """Take the upload of one system's continuations."""
    require_draft(study)
    continuations.require_file_system(study)

    def store(form: InputsForm) -> str:
        system, file, encoding = (form.cleaned_data[name] for name in ("system", "file", "encoding"))
        supplied = read_continuations(read_text(file, file.name, encoding, language=study.spec.language))
        build_jobs.supply(study, system, supplied)
        messages.success(request, f"Stored {counted(len(supplied.draws), 'row')} for {system}.")
        return admin_url(study)

    inputs: Inputs = {
        "system": forms.ChoiceField(
            choices={name: name for name in continuations.supplied_file_names(study)}
        ),
        "file": forms.FileField(allow_empty_file=True, help_text=FILE_HINT),
        "encoding": encoding_input(),
    }
    make_form = partial(InputsForm, inputs, initial={"system": request.GET.get("system")})
    stored = study.continuations.exclude(system="").order_by("system").values_list("system", "name", "rows")
    with editing(
        request, locked(study), lambda: [read_only_input("The continuations", list(stored))]
    ) as edit:
        return form_page(request, make_form, store, edit=edit, title="Upload continuations", submit="Upload")
