"""This module serves the page of an experiment's results, and its tables and confusion matrices as files."""

from functools import partial

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import TemplateResponse

from modeling.classifiers.analysis.figures import draw_confusion
from modeling.classifiers.analysis.tables import TABLES
from modeling.identification.results import results_of
from modeling.models import Experiment
from workspace.admin.downloads import download_figure, download_table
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


def results_page(request: HttpRequest, experiment: Experiment) -> HttpResponse:
    results = results_of(experiment)
    results.require_outcomes()
    context = {
        "title": "Results",
        "table": TABLES["accuracy"](results),
        "folded": [(heading, TABLES[name](results)) for name, heading in FOLDED.items()],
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
