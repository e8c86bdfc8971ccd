"""This module defines the forms for a spec's [recruiting] and [quality] tables."""

from typing import Any

from django import forms
from django.http import QueryDict

from annotation.admin.inputs import SEE_BELOW, Inputs, InputsForm, Lines, inputs_for, show_error
from annotation.models import Study
from annotation.spec.quality import FLAGS, Check, Quality
from annotation.spec.recruiting import Outcome, Practice, Recruiting, Screening
from annotation.spec.study import SpecError
from annotation.studies.amendments.settings import AMENDABLE
from annotation.subjects.links import MEANINGS
from workspace.admin.forms import PartForm
from workspace.core.errors import InputError
from workspace.fields import SpecPart

TEXT_BREAK = "---"


class Quotas(Lines):
    """This input takes a screening question's quotas, with a line such as "woman = 6" for each."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(f"{k} = {n}" for k, n in sorted(value.items())) if isinstance(value, dict) else value

    def clean(self, value: Any) -> Any:
        pairs = [line.rpartition("=") for line in super().clean(value)]
        if not all(option.strip() and most.strip().isdecimal() for option, _, most in pairs):
            raise forms.ValidationError("Write each line as: option = number.")
        return {option.strip(): most.strip() for option, _, most in pairs}


class PracticeTexts(forms.CharField):
    """This input takes several texts. A line of dashes parts them, since a text may have several lines."""

    def prepare_value(self, value: Any) -> Any:
        return f"\n{TEXT_BREAK}\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        typed = super().clean(self.prepare_value(value)).replace("\r\n", "\n")
        return [text.strip() for text in typed.split(f"\n{TEXT_BREAK}\n") if text.strip()]


def _text_area(help_text: str | None = "", rows: int = 2) -> forms.Field:
    return forms.CharField(required=False, widget=forms.Textarea({"rows": rows}), help_text=help_text or "")


def _lines(part: type[SpecPart], *names: str) -> Inputs:
    return {name: Lines(part.model_fields[name].description) for name in names}


RECRUITING = {
    **inputs_for(Recruiting, "admit", "id_parameter", "platform", "platform_replaces"),
    **_lines(Recruiting, "barred_studies"),
    **inputs_for(Recruiting, "most_per_address", "reward", "break_every"),
    "debrief": _text_area(Recruiting.model_fields["debrief"].description, 4),
}
OUTCOMES: Inputs = {  # for both the codes and the return links
    outcome.value: forms.CharField(required=False, help_text=MEANINGS[outcome]) for outcome in Outcome
}
QUALITY = inputs_for(Quality, "fastest_seconds", "same_share", "fewest_trials", "failures") | {
    "exclude": forms.MultipleChoiceField(
        required=False,
        choices={flag: flag for flag in FLAGS},
        widget=forms.CheckboxSelectMultiple,
        help_text=Quality.model_fields["exclude"].description or "",
    )
}
SCREENING = {
    "question": _text_area(),
    **_lines(Screening, "options", "accept"),
    "quotas": Quotas("The most seats for an option, as in: woman = 6."),
}
CHECK_HINT = "Say which option to choose, or state something absurd. Being fooled by a model is no failure."
CHECK = {"question": _text_area(CHECK_HINT), **_lines(Check, "options", "accept")}
TEXTS_HINT = f"{Practice.model_fields['texts'].description} Separate texts by a line of {TEXT_BREAK} alone."
PRACTICE = {
    "texts": PracticeTexts(required=False, widget=forms.Textarea({"rows": 5}), help_text=TEXTS_HINT),
    **{name: _text_area(Practice.model_fields[name].description) for name in ("source", "feedback")},
    **inputs_for(Practice, "task"),
}


class RecruitingForms:
    """These are all forms of the page "Recruiting and quality".

    In an opened study, what is frozen is disabled.
    """

    def __init__(self, study: Study, data: QueryDict | None = None) -> None:
        stored = study.spec.as_data()
        recruiting, quality = stored["recruiting"], stored["quality"]
        self.recruiting = InputsForm(RECRUITING, data, initial=recruiting)
        self.quality = InputsForm(QUALITY, data, initial=quality)
        self.codes = InputsForm(OUTCOMES, data, initial=recruiting["codes"], prefix="codes")
        self.links = InputsForm(OUTCOMES, data, initial=recruiting["links"], prefix="links")

        def entry_forms(name: str, inputs: Inputs, part: dict[str, Any]) -> list[PartForm]:
            entries = enumerate(part[name] + [{}] * 3 * study.is_draft)  # a draft has room for more
            return [InputsForm(inputs, data, initial=entry, prefix=f"{name}-{n}") for n, entry in entries]

        self.screening = entry_forms("screening", SCREENING, recruiting)
        self.practice = entry_forms("practice", PRACTICE, recruiting)
        self.checks = entry_forms("checks", CHECK, quality)
        tables = [self.recruiting, self.quality, *self.screening, *self.practice, *self.checks]
        self.all_forms = [*tables, self.codes, self.links]
        for form in [] if study.is_draft else tables:
            for name, field in form.fields.items():
                field.disabled = name not in (*AMENDABLE, "quotas")

    def _filled(self, name: str) -> list[PartForm]:
        """Return the forms of "screening", "practice" or "checks" that were not left empty."""
        return [form for form in getattr(self, name) if any(form.values().values())]

    def read(self) -> dict[str, Any]:
        """Return the two tables as they were typed, or raise InputError if an input is not valid."""
        if not all(form.is_valid() for form in self.all_forms):
            raise InputError(SEE_BELOW)
        recruiting, quality = self.recruiting.values(), self.quality.values()
        for part, name in ((recruiting, "screening"), (recruiting, "practice"), (quality, "checks")):
            part[name] = [form.values() for form in self._filled(name)]
        recruiting |= {"codes": self.codes.values(), "links": self.links.values()}
        return {"quality": quality, "recruiting": recruiting}

    def show(self, error: SpecError) -> None:
        """Show an error in the spec beside the input that caused it."""
        match error.place:
            case (_, str(name), int(number), *rest) if name in ("screening", "practice", "checks"):
                form = self._filled(name)[number]
            case (_, "codes" | "links" as name, *rest):
                form = getattr(self, name)
            case (part, *rest):
                form = self.quality if part == "quality" else self.recruiting
            case _:
                form, rest = self.recruiting, []
        show_error(form, error, rest)
