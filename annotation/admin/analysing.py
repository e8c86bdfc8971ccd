"""The page that analyses judgements from elsewhere. It stores nothing."""

from base64 import b64encode
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from annotation.admin.reporting import download_report
from annotation.analysis.outside import analyse, mapping
from annotation.analysis.report import REPORT_FORMATS
from annotation.tasks import TASK_KINDS
from annotation.tasks.rating.scoring import SCALES, read_ends
from workspace.admin import form_page
from workspace.forms import LinesField, encoding_input
from workspace.tables.files import read_text
from workspace.tables.writing import FORMATS

MOST_FIGURES = 6


class AnalysisForm(forms.Form):
    file = forms.FileField(
        allow_empty_file=True, help_text="A row for each text judged, with subject, item, system and answer."
    )
    task = forms.ChoiceField(choices={name: name for name in TASK_KINDS})
    columns = LinesField("If yours have other names, such as subject=rater.")
    answers = LinesField("If yours have other names, such as machine=yes.")
    gold = forms.CharField(required=False, help_text="The system that is human text, if any.")
    machine_answer = forms.CharField(
        required=False,
        help_text="The answer that means machine-written, or none. Default for classification: yes.",
    )
    criterion = forms.CharField(required=False, help_text="Only this one. Default: each.")
    abstain = forms.BooleanField(required=False, help_text="Count invalid answers as abstentions.")
    scale = forms.ChoiceField(
        required=False,
        choices={"": "By the answers"} | {name: name for name in SCALES},
        help_text="Of ratings.",
    )
    ends = forms.CharField(
        required=False, help_text="Of that scale, such as 1 to 7. Default: by the answers."
    )
    encoding = encoding_input()
    output = forms.ChoiceField(
        required=False, choices={"": "Show it here"} | {name: FORMATS[name].label for name in REPORT_FORMATS}
    )

    def clean_ends(self) -> tuple[float, float] | None:
        try:
            return read_ends(self.cleaned_data["ends"]) if self.cleaned_data["ends"] else None
        except ValueError as fault:
            raise forms.ValidationError("Give two numbers, the lower one first, such as 1 to 7.") from fault


def analyse_upload(request: HttpRequest) -> HttpResponse:
    def analysed(form: AnalysisForm) -> Any:
        given = form.cleaned_data
        report = analyse(
            read_text(given["file"], given["file"].name, given["encoding"]),
            given["task"],
            columns=mapping(given["columns"]),
            answers=mapping(given["answers"]),
            gold=given["gold"] or None,
            machine_answer=given["machine_answer"] or None,
            criterion=given["criterion"] or None,
            abstain=given["abstain"],
            scale=given["scale"] or None,
            ends=given["ends"],
        )
        if given["output"]:
            return download_report(report, "report", given["output"])
        figures = [
            (of.title, b64encode(report.figure(of=of)).decode())
            for of in report.results[:MOST_FIGURES]
            if len(of.statistics.judgements)
        ]
        context = {"title": report.title, "report": report, "figures": figures}
        return TemplateResponse(request, "admin/annotation/analysis.html", context)

    return form_page(
        request, AnalysisForm, analysed, title="Analyse judgements from elsewhere", submit="Analyse"
    )
