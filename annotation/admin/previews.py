"""Looking at a study before it opens: its design check, its items, and its tasks as a subject sees them."""

from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from annotation.admin.overview import state_of, unfinished_job
from annotation.models import Item, Study
from annotation.reports.power import check_with_power
from annotation.spec.seat_plan import plan_seat
from annotation.stimuli.items import versions_of
from annotation.stimuli.store import require_built, stimuli_by_cell
from annotation.studies.build_jobs import start_replacement
from annotation.studies.drafts import locked, replace_texts
from annotation.web.pages import Pages
from workspace.admin.base import admin_url
from workspace.admin.edits import Edit, Input, NthInput, editing, fact
from workspace.core.errors import InputError
from workspace.fields import MAX_TEXT


def check(request: HttpRequest, study: Study) -> HttpResponse:
    found = check_with_power(study)
    cues = [(cue, [cue.shares.get(system) for system in study.systems]) for cue in found.cues]
    context = {
        "title": "Design check",
        "study": study,
        "check": found,
        "cues": cues,
        "state": Edit(state_of(study)).shown,
    }
    return TemplateResponse(request, "admin/annotation/check.html", context)


def items(request: HttpRequest, study: Study) -> HttpResponse:
    require_built(study)
    page = Paginator(study.items.prefetch_related("stimuli"), 100).get_page(request.GET.get("page"))
    return TemplateResponse(
        request, "admin/annotation/items.html", {"title": "Items", "study": study, "page": page}
    )


def item(request: HttpRequest, study: Study, item_id: int) -> HttpResponse:
    found = get_object_or_404(study.items, pk=item_id)
    return _item_page(request, found, Edit(_texts_of(found)))


def _texts_of(found: Item) -> list[Input]:
    if found.sentence:
        return [fact("The item's sentence", found.sentence, f"“{found.sentence}”")]
    return [
        NthInput(str(n), f"{v.system}, {v.condition}", [v.text] if v.text else [], "text", v.text, place=n)
        for n, v in enumerate(versions_of(found))
    ]


def _item_page(request: HttpRequest, found: Item, edit: Edit, **refusal: Any) -> HttpResponse:
    study, versions = found.study, versions_of(found)
    context = {
        "title": f"Item {found}",
        "study": study,
        "item": found,
        "versions": versions,
        "prompts": [prompt for prompt in dict.fromkeys(version.prompt for version in versions) if prompt],
        "longest": MAX_TEXT,
        **unfinished_job(study),
        "previous": study.items.filter(pk__lt=found.pk).last(),
        "next": study.items.filter(pk__gt=found.pk).first(),
        "edit": edit,
    }
    return TemplateResponse(request, "admin/annotation/item.html", context | refusal)


@require_POST
def replace_item(request: HttpRequest, study: Study, item_id: int) -> HttpResponse:
    def stored() -> Item:
        return get_object_or_404(study.items, pk=item_id)

    with editing(request, locked(study), lambda: _texts_of(stored())) as edit:
        found = stored()
        if found.sentence:
            edit.require_unchanged()
            start_replacement(found)
        elif refusal := _save_texts(request, found, edit):
            return _item_page(request, found, edit, **refusal)
    return HttpResponseRedirect(admin_url(study, "item", item_id))


def _save_texts(request: HttpRequest, found: Item, edit: Edit) -> dict[str, Any] | None:
    """Store the posted texts, or return what the page needs to show them again."""
    texts = (text.replace("\r\n", "\n").strip() for text in request.POST.getlist("text"))
    typed = [replace(version, text=text) for version, text in zip(versions_of(found), texts, strict=False)]
    if edit.conflicts:
        return {"typed": typed}
    try:
        replace_texts(found, {(version.system, version.condition): version.text for version in typed})
    except InputError as error:
        return {"typed": typed, "error": str(error)}
    return None


def preview(request: HttpRequest, study: Study, kind: str, step: int) -> HttpResponse:
    """The task's first seat, stored nowhere. Step 0 is consent, 1 the instructions, and the trials follow."""
    require_built(study)
    spec = study.spec
    task = spec.task(kind)
    if task is None:
        raise Http404
    trials = plan_seat(spec, task, study.grid, 0).trials
    pages = Pages(request, spec, task, len(trials), preview_exit=admin_url(study))
    onward = HttpResponseRedirect(admin_url(study, "preview", kind, step + 1))
    number = step - 1
    if number > len(trials):
        return pages.done("PREVIEW")
    if number < 1:
        return onward if request.method == "POST" else pages.instructions() if step else pages.consent()
    texts = stimuli_by_cell(study, "text", item__label=trials[number - 1][0].item)
    shown = [texts.get(cell, "(This text is missing.)") for cell in trials[number - 1]]
    form = pages.form(number, shown, study.items.get(label=trials[number - 1][0].item).source)
    return onward if form.is_valid() else pages.trial(number, form)
