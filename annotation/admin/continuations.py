"""The pages that bring continuations from elsewhere."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.urls import URLPattern

from annotation.generation.prompts import PROMPT_FORMATS
from annotation.generation.supplied import read_continuations
from annotation.models import Study
from annotation.stimuli import continuations
from annotation.studies import build_jobs
from annotation.studies.drafts import locked, require_draft
from workspace.admin.base import PagesAdmin, admin_url, download, form_page
from workspace.admin.edits import editing, fact
from workspace.admin.forms import encoding_input
from workspace.core.phrasing import counted
from workspace.files.text import read_text


class SupplyForm(forms.Form):
    system = forms.ChoiceField()
    file = forms.FileField(
        allow_empty_file=True,
        help_text="CSV, XLSX or JSON with the columns prompt and continuation. A prompt's further rows are "
        "its redraws. It replaces the system's earlier file, and the stimuli are built anew.",
    )
    encoding = encoding_input()

    def __init__(self, systems: list[str], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["system"] = forms.ChoiceField(choices={name: name for name in systems})


def export_prompts(request: HttpRequest, study: Study, file_format: str) -> HttpResponseBase:
    if (chosen := PROMPT_FORMATS.get(file_format)) is None:
        raise Http404
    content = chosen.write(continuations.prompts_of(study).table)
    return download(content, f"{study.slug}-prompts{chosen.suffix}", chosen.content_type)


def supply(request: HttpRequest, study: Study) -> HttpResponse:
    require_draft(study)
    continuations.require_file_system(study)

    def supplied(form: SupplyForm) -> str:
        system, file, encoding = (form.cleaned_data[name] for name in ("system", "file", "encoding"))
        given = read_continuations(read_text(file, file.name, encoding, language=study.spec.language))
        build_jobs.supply(study, system, given)
        messages.success(request, f"Stored {counted(len(given.draws), 'row')} for {system}.")
        return admin_url(study)

    systems = list(continuations.files_of(study))
    make = partial(SupplyForm, systems, initial={"system": request.GET.get("system")})
    stored = study.continuations.exclude(system="").order_by("system").values_list("system", "name", "rows")
    with editing(request, locked(study), lambda: [fact("The continuations", list(stored))]) as edit:
        return form_page(request, make, supplied, edit=edit, title="Upload continuations", submit="Upload")


def urls(admin: PagesAdmin) -> list[URLPattern]:
    return [
        admin.button("draw", build_jobs.start_drawing),
        admin.page("prompts.<slug:file_format>", "prompts", export_prompts),
        admin.page("supply/", "supply", supply, needs="change"),
    ]
