"""The pages that run a study with outside subjects."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern

from annotation.admin import amendment_pages
from annotation.admin.overview import link_to
from annotation.admin.recruiting_forms import Lines, RunningForms
from annotation.models import Study
from annotation.reports.exports import export_name
from annotation.reports.live import watch
from annotation.reports.subjects import payments_table
from annotation.spec.platforms import Exit
from annotation.spec.seat_plan import plan_seat
from annotation.spec.study import SpecError
from annotation.stimuli.store import require_built
from annotation.studies.amendments import set_running
from annotation.studies.drafts import locked
from annotation.subjects import links
from annotation.subjects.seating import occupancy
from annotation.web.pages import Pages, posted_options
from annotation.web.practice import practice_page, practice_pages
from workspace.admin.base import PagesAdmin, admin_url, download_table, form_page
from workspace.admin.edits import Input, editing, fact, inputs_of
from workspace.core.errors import InputError

LATEST_CHANGES = 50


def urls(admin: PagesAdmin) -> list[URLPattern]:
    return [
        admin.page("running/", "running", settings_page, needs="change"),
        admin.page("steps/<slug:kind>/<int:step>/", "steps", preview_steps),
        admin.page("live/", "live", live),
        # These name people, or let their reader claim a payment, so they are not for viewers.
        admin.page("links/", "links", links_page, needs="change"),
        admin.page("invitations.<slug:file_format>", "invitations", export_invitations, needs="change"),
        admin.page("payments.<slug:file_format>", "payments", export_payments, needs="change"),
        admin.page("add-seats/", "add_seats", amendment_pages.add_seats, needs="change"),
        admin.page("remove-seats/", "remove_seats", amendment_pages.remove_seats, needs="change"),
        admin.page("reword/", "reword", amendment_pages.reword, needs="change"),
        admin.page("exclude-items/", "exclude_items", amendment_pages.exclude_items, needs="change"),
        admin.page("erase/", "erase", amendment_pages.erase, needs="change"),
        admin.page("anonymise/", "anonymise", amendment_pages.anonymise, needs="change"),
    ]


def settings_page(request: HttpRequest, study: Study) -> HttpResponse:
    def stored() -> list[Input]:
        inputs = [one for form in RunningForms(study, None).every for one in inputs_of(form)]
        return [fact("The study", study.is_draft, "opened, so its steps and rules are frozen"), *inputs]

    with editing(request, locked(study), stored) as edit:
        page = RunningForms(study, request.POST if request.method == "POST" else None)
        try:
            if not edit.conflicts and (parts := page.read()):
                set_running(study, parts, request.user.get_username())
                messages.success(request, "Saved.")
                return HttpResponseRedirect(
                    admin_url(study, "running" if "stay" in request.POST else "change")
                )
        except SpecError as error:
            page.place(error)
        except InputError as error:
            page.error = str(error)
    context = {"title": "Recruiting and quality", "study": study, "forms": page, "edit": edit}
    return TemplateResponse(request, "admin/annotation/running.html", context)


def preview_steps(request: HttpRequest, study: Study, kind: str, step: int) -> HttpResponse:
    """The optional steps one after another, stored nowhere."""
    require_built(study)
    spec = study.spec
    if not (task := spec.task(kind)):
        raise Http404
    recruiting, trials = spec.recruiting, plan_seat(spec, task, study.grid, 0).trials
    pages, posted = Pages(request, spec, task, len(trials), admin_url(study)), request.method == "POST"
    practice = recruiting.practice_for(kind)
    if any(len(one.texts) < min(len(trials[0]), 2) for one in practice):
        raise InputError(f"A practice trial has too few texts for {kind}. The design check names it.")
    steps = [
        *([("screening", 0)] if recruiting.screening else []),
        *(("practice", place) for place, _ in enumerate(practice_pages(practice), 1)),
        *(("check", place) for place, _ in enumerate(spec.quality.checks, 1)),
        *([("break", recruiting.break_every or 0)] if recruiting.break_every else []),
    ]
    page: HttpResponse | None
    match steps[step : step + 1]:
        case [("screening", _)]:
            page = None if all(posted_options(request, recruiting.screening)) else pages.screening()
        case [("practice", place)]:
            page = practice_page(pages, practice, place, len(trials[0]))
        case [("check", place)]:
            check = spec.quality.checks[place - 1]
            before = spec.quality.trials_before(place, len(trials))
            page = None if all(posted_options(request, [check])) else pages.check(place, check, before + 1)
        case [("break", answered)]:
            page = None if posted else pages.interlude("break", {}, answered)
        case _:
            page = pages.end("done", Exit("PREVIEW"), debrief=recruiting.debrief)
    return page or HttpResponseRedirect(admin_url(study, "steps", kind, step + 1))


def live(request: HttpRequest, study: Study) -> HttpResponse:
    context = {
        "title": "Live",
        "study": study,
        "spec": study.spec,
        "seats": occupancy(study),
        "watch": watch(study),
        "changes": study.changes.reverse()[:LATEST_CHANGES],
    }
    return TemplateResponse(request, "admin/annotation/live.html", context)


class InvitationsForm(forms.Form):
    names = Lines("Names or numbers, for your own use. Nothing is sent to anyone.")


def links_page(request: HttpRequest, study: Study) -> HttpResponse:
    def invite(form: InvitationsForm) -> str:
        links.invite(study, form.cleaned_data["names"])
        return admin_url(study, "links")

    link = link_to(request, study)
    return form_page(
        request,
        InvitationsForm,
        invite,
        "admin/annotation/links.html",
        title="Links and codes",
        study=study,
        tables=[links.entries_table(study, link), links.codes_table(study)],
        invitations=links.invitations_table(study, link),
    )


def export_invitations(request: HttpRequest, study: Study, file_format: str) -> HttpResponseBase:
    table = links.invitations_table(study, link_to(request, study))
    return download_table(table, export_name(study, "invitations", ""), file_format)


def export_payments(request: HttpRequest, study: Study, file_format: str) -> HttpResponseBase:
    return download_table(payments_table(study), export_name(study, "payments", ""), file_format)
