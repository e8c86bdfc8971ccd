"""The pages that set a study beside another run: a pilot, a replication, or a bundle."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from annotation.analysis.replication import compare_runs
from annotation.bundle.contents import Bundle
from annotation.bundle.verify import CORRECTIONS, verify
from annotation.models import Study
from annotation.power.assumptions import Assumptions
from annotation.power.table import power_table
from annotation.reports.power import plans_for
from annotation.sharing.bundles import import_bundle, snapshot
from annotation.stats.raters import RANDOM
from workspace.admin.base import admin_url, form_page
from workspace.admin.forms import PartForm, input_for
from workspace.core.errors import InputError
from workspace.fields import validated
from workspace.tables.table import Table
from workspace.teams.access import visible
from workspace.teams.scopes import scope_for

PAGE = "admin/annotation/asking.html"


class RunForm(PartForm):
    role = "Other run"

    def __init__(self, study: Study, *args: Any, user: Any = None) -> None:
        studies = visible(user, Study.objects.all()) if user else Study.objects.filter(team=study.team)
        self._others = studies.exclude(pk=study.pk).exclude(status=Study.Status.DRAFT)
        super().__init__(*args)

    def inputs(self) -> dict[str, forms.Field]:
        other = forms.ModelChoiceField(self._others, label=self.role, required=False)
        other.label_from_instance = lambda study: f"{study.slug}: {study}"  # type: ignore[method-assign, assignment]
        return {"run": other, "bundle": forms.FileField(label="Or its bundle", required=False)}

    def run(self) -> Bundle | None:
        study, upload = self.cleaned_data["run"], self.cleaned_data["bundle"]
        if study and upload:
            raise InputError("Choose a study or a bundle, not both.")
        return Bundle.read(upload, upload.name) if upload else study and snapshot(study)


class PowerForm(RunForm):
    role = "Pilot"

    def inputs(self) -> dict[str, forms.Field]:
        fields = Assumptions.model_fields
        return super().inputs() | {name: input_for(info, unset="default") for name, info in fields.items()}


def _asking(
    request: HttpRequest,
    study: Study,
    form: type[RunForm],
    answer: Callable[[Any], list[Table]],
    **context: str,
) -> HttpResponse:
    def answered(filled: RunForm) -> HttpResponse:
        return TemplateResponse(
            request, PAGE, {"study": study, "form": filled, "tables": answer(filled), **context}
        )

    return form_page(request, partial(form, study, user=request.user), answered, PAGE, study=study, **context)


def power(request: HttpRequest, study: Study) -> HttpResponse:
    def simulated(form: PowerForm) -> list[Table]:
        assumed = validated(Assumptions, form.values(Assumptions.model_fields))
        return [power_table(plans_for(study, assumed, form.run()))]

    lead = "Simulates the study's own seats, which can take a minute. Every input may stay empty."
    return _asking(request, study, PowerForm, simulated, title="Power and cost", submit="Simulate", lead=lead)


def compare(request: HttpRequest, study: Study) -> HttpResponse:
    def compared(form: RunForm) -> list[Table]:
        if (other := form.run()) is None:
            raise InputError("Choose a study or a bundle.")
        tables, notes = compare_runs(other.for_raters(RANDOM).run, snapshot(study).run)
        for note in notes:
            messages.warning(request, note)
        return list(tables.values())

    lead = "The other run comes first, and this study second."
    return _asking(request, study, RunForm, compared, title="Compare two runs", submit="Compare", lead=lead)


class ImportForm(forms.Form):
    bundle = forms.FileField(
        help_text="Its texts, wording and seats become a new draft, without its subjects."
    )
    slug = forms.CharField(required=False, help_text="Default: the bundle's, ending in -replication.")


def import_study(request: HttpRequest) -> HttpResponse:
    team = scope_for(request, "annotation.add_study").team

    def imported(form: ImportForm) -> str:
        upload = form.cleaned_data["bundle"]
        bundle = Bundle.read(upload, upload.name)
        verdict = verify(bundle)
        study = import_bundle(team, bundle, form.cleaned_data["slug"])
        if faults := verdict.faults:
            messages.warning(request, f"The bundle's tables don't follow from its judgements: {faults[0]}")
        elif verdict.corrections:
            messages.success(request, f"The bundle is verified: its counts are right. {CORRECTIONS}")
        else:
            messages.success(request, "The bundle is verified: its tables follow from its judgements.")
        return admin_url(study)

    return form_page(request, ImportForm, imported, title="Repeat a study from its bundle", submit="Import")
