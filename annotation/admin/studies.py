from collections.abc import Callable

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, reverse
from django.views.decorators.http import require_POST

from annotation.admin import (
    analyse,
    continuations,
    from_experiment,
    previews,
    recruiting,
    replication,
    results,
)
from annotation.admin.define import define
from annotation.admin.overview import overview, state_of
from annotation.models import Study
from annotation.studies.build_jobs import start_build
from annotation.studies.drafts import clone_study, delete_study, locked
from annotation.studies.lifecycle import close_study, open_study, pause_study
from annotation.subjects.seating import at_work
from annotation.subjects.simulation import simulate_study
from workspace.admin.base import ObjectView, PagesAdmin, admin_url, deleting_page
from workspace.admin.edits import editing
from workspace.core.phrasing import counted


def _copying(copy: Callable[[Study], Study], view: str) -> ObjectView:
    @require_POST
    def to_the_copy(request: HttpRequest, study: Study) -> HttpResponse:
        made = copy(study)
        messages.success(request, f'This is "{made.slug}", a copy of "{study.slug}".')
        return HttpResponseRedirect(admin_url(made, view))

    return to_the_copy


@require_POST
def open_as_shown(request: HttpRequest, study: Study) -> HttpResponse:
    with editing(request, locked(study), lambda: state_of(study)) as edit:
        edit.require_unchanged()
        open_study(study)
    return HttpResponseRedirect(admin_url(study))


@require_POST
def close(request: HttpRequest, study: Study) -> HttpResponse:
    if (working := at_work(study)) and "confirmed" not in request.POST:
        title = (
            f"Closing cuts off {counted(working, 'subject')} still at work. Pausing would let them finish."
        )
        return TemplateResponse(request, "admin/form_page.html", {"title": title, "submit": "Close anyway"})
    close_study(study)
    return HttpResponseRedirect(admin_url(study))


def delete(request: HttpRequest, study: Study) -> HttpResponse:
    def confirmed() -> str:
        delete_study(study)
        messages.success(request, f'Deleted "{study.slug}".')
        return reverse("admin:annotation_study_changelist")

    return deleting_page(request, f"Delete “{study}” and its stimuli?", confirmed)


@admin.register(Study)
class StudyAdmin(PagesAdmin):
    list_display = ["__str__", "slug", "status", "created_at"]
    list_filter = ["status", "simulated"]
    search_fields = ["slug", "spec_data__title"]

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page("change/", "change", overview),
            self.page("define/", "define", define, needs="change"),
            self.page("delete/", "delete", delete, needs="delete"),
            self.button("build", start_build),
            self.page("check/", "check", previews.check),
            self.page("items/", "items", previews.items),
            self.page("items/<int:item_id>/", "item", previews.item),
            self.page("items/<int:item_id>/replace/", "replace", previews.replace_item, needs="change"),
            self.page("preview/<slug:kind>/<int:step>/", "preview", previews.preview),
            self.page("open/", "open", open_as_shown, needs="change"),
            self.button("pause", pause_study),
            self.page("close/", "close", close, needs="change"),
            self.page("clone/", "clone", _copying(clone_study, "change"), needs="change"),
            self.page("simulate/", "simulate", _copying(simulate_study, "results"), needs="change"),
            self.page("results/", "results", results.results),
            self.page("tables/<slug:table>.<slug:file_format>", "export", results.export),
            self.page("figures/<slug:kind>.<slug:file_format>", "figure", results.export_figure),
            self.page("spec.toml", "spec", results.export_spec),
            self.page("report.<slug:file_format>", "report", results.export_report),
            self.page("bundle.zip", "bundle", results.export_bundle),
            self.page("power/", "power", replication.power),
            self.page("compare/", "compare", replication.compare),
            self.list_page("import", replication.import_study, needs="add"),
            self.list_page("analyse", analyse.analyse_upload),
            *from_experiment.urls(self),
            *recruiting.urls(self),
            *continuations.urls(self),
            *self.list_urls(),
        ]

    def add_page(self, request: HttpRequest) -> HttpResponse:
        return define(request)
