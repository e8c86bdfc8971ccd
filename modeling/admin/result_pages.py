"""An experiment's results."""

from functools import partial

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import TemplateResponse

from modeling.classifiers.analysis.figures import draw_confusion
from modeling.classifiers.analysis.tables import TABLES
from modeling.identification.results import results_of
from modeling.models import Experiment
from workspace.admin.base import download_figure, download_table
from workspace.core.errors import InputError
from workspace.figures.drawing import FIGURE_TYPES
from workspace.tables.formats import FORMATS

FOLDED = {
    "differences": "Differences between methods",
    "class": "By class",
    "length": "By length",
    "prompt": "By prompt",
    "proficiency": "By proficiency",
    "published": "The paper's published figures",
}


def results(request: HttpRequest, experiment: Experiment) -> HttpResponse:
    found = results_of(experiment)
    if not found.outcomes:
        raise InputError("No run has finished a fold yet.")
    context = {
        "title": "Results",
        "table": TABLES["accuracy"](found),
        "folded": [(heading, TABLES[name](found)) for name, heading in FOLDED.items()],
        "tables": TABLES,
        "formats": FORMATS,
        "figure_formats": FIGURE_TYPES,
    }
    return TemplateResponse(request, "admin/modeling/results.html", context)


def export(request: HttpRequest, experiment: Experiment, table: str, file_format: str) -> HttpResponseBase:
    if table not in TABLES:
        raise Http404
    return download_table(TABLES[table](results_of(experiment)), f"{experiment}-{table}", file_format)


def export_confusion(request: HttpRequest, experiment: Experiment, file_format: str) -> HttpResponseBase:
    draw = partial(draw_confusion, results_of(experiment))
    return download_figure(draw, f"{experiment}-confusion", file_format)
