"""A study's results, and everything that downloads."""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import TemplateResponse
from django.utils.http import urlencode

from annotation.exports import TABLES, build_table, export_name, tables_of
from annotation.models import Study
from annotation.results import OPTIONAL, figure
from annotation.spec_files import spec_as_toml
from workspace.admin import download, download_figure, download_table
from workspace.figures import FIGURE_TYPES
from workspace.tables.writing import FORMATS


def _include(request: HttpRequest) -> list[str]:
    return [status for status in OPTIONAL if status in request.GET.getlist("include")]


def results(request: HttpRequest, study: Study) -> HttpResponse:
    include = _include(request)
    context = {
        "title": "Results",
        "study": study,
        "tasks": [(task, build_table(study, task.kind, include)) for task in study.spec.tasks],
        "tables": tables_of(study),
        "formats": FORMATS,
        "figure_formats": FIGURE_TYPES,
        "optional": OPTIONAL,
        "include": include,
        "query": "?" + urlencode({"include": include}, doseq=True) if include else "",
    }
    return TemplateResponse(request, "admin/annotation/results.html", context)


def export(request: HttpRequest, study: Study, table: str, file_format: str) -> HttpResponseBase:
    if table not in TABLES:
        raise Http404
    built = build_table(study, table, _include(request))
    return download_table(built, export_name(study, table, ""), file_format)


def export_figure(request: HttpRequest, study: Study, kind: str, file_format: str) -> HttpResponseBase:
    return download_figure(
        lambda chosen: figure(study, kind, chosen, _include(request)),
        export_name(study, kind, ""),
        file_format,
    )


def export_spec(request: HttpRequest, study: Study) -> HttpResponseBase:
    return download(spec_as_toml(study), f"{study.slug}.toml", "application/toml")
