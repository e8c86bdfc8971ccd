"""Looking at a study before it opens: its design check, its items, and its tasks as a subject sees them."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from annotation.admin.overview import unfinished_job
from annotation.building import start_replacement
from annotation.definition import replace_texts
from annotation.design.seats import plan_seat
from annotation.items import versions_of
from annotation.models import Item, Study
from annotation.pages import Pages
from annotation.planning import check_with_power
from annotation.stimuli import require_built, stimuli_by_cell
from workspace.admin import admin_url
from workspace.fields import MAX_TEXT


def check(request: HttpRequest, study: Study) -> HttpResponse:
    found = check_with_power(study)
    cues = [(cue, [cue.shares.get(system) for system in study.systems]) for cue in found.cues]
    context = {"title": "Design check", "study": study, "check": found, "cues": cues}
    return TemplateResponse(request, "admin/annotation/check.html", context)


def items(request: HttpRequest, study: Study) -> HttpResponse:
    require_built(study)
    page = Paginator(study.items.prefetch_related("stimuli"), 100).get_page(request.GET.get("page"))
    return TemplateResponse(
        request, "admin/annotation/items.html", {"title": "Items", "study": study, "page": page}
    )


def item(request: HttpRequest, study: Study, item_id: int) -> HttpResponse:
    found = get_object_or_404(study.items, pk=item_id)
    versions = versions_of(found)
    context = {
        "title": f"Item {found}",
        "study": study,
        "item": found,
        "versions": versions,
        "prompts": [prompt for prompt in dict.fromkeys(version.prompt for version in versions) if prompt],
        "longest": MAX_TEXT,
        **unfinished_job(study),
        "previous": study.items.filter(pk__lt=item_id).last(),
        "next": study.items.filter(pk__gt=item_id).first(),
    }
    return TemplateResponse(request, "admin/annotation/item.html", context)


@require_POST
def replace_item(request: HttpRequest, study: Study, item_id: int) -> HttpResponse:
    found: Item = get_object_or_404(study.items, pk=item_id)
    if found.sentence:
        start_replacement(found)
    else:
        typed = (text.replace("\r\n", "\n").strip() for text in request.POST.getlist("text"))
        replace_texts(
            found, {(v.system, v.condition): text for v, text in zip(versions_of(found), typed, strict=False)}
        )
    return HttpResponseRedirect(admin_url(study, "item", item_id))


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
