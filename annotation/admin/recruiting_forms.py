"""[recruiting] and [quality] as forms."""

from typing import Any

from django import forms
from django.utils.text import capfirst

from annotation.models import Study
from annotation.spec.quality import FLAGS, Check, Quality
from annotation.spec.recruiting import Outcome, Practice, Recruiting, Screening
from annotation.spec.study import SpecError
from annotation.studies.amendments import AMENDABLE
from annotation.subjects.links import MEANINGS
from workspace.admin.forms import LinesField, PartForm, input_for
from workspace.core.phrasing import with_stop

TEXT_BREAK = "---"


class Lines(LinesField):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return super().clean(self.prepare_value(value))  # a disabled input is cleaned from its initial value


class Quotas(Lines):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(f"{k} = {n}" for k, n in sorted(value.items())) if isinstance(value, dict) else value

    def clean(self, value: Any) -> Any:
        pairs = [line.rpartition("=") for line in super().clean(value)]
        if not all(option.strip() and most.strip().isdecimal() for option, _, most in pairs):
            raise forms.ValidationError("Write each line as: option = number.")
        return {option.strip(): most.strip() for option, _, most in pairs}


class Texts(forms.CharField):
    """A text may have several lines."""

    def prepare_value(self, value: Any) -> Any:
        return f"\n{TEXT_BREAK}\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        typed = super().clean(self.prepare_value(value)).replace("\r\n", "\n")
        return [text.strip() for text in typed.split(f"\n{TEXT_BREAK}\n") if text.strip()]


def _area(help_text: str | None = "", rows: int = 2) -> forms.Field:
    return forms.CharField(required=False, widget=forms.Textarea({"rows": rows}), help_text=help_text or "")


def _plain(part: Any, *names: str) -> dict[str, forms.Field]:
    return {name: input_for(part.model_fields[name]) for name in names}


def _lines(part: Any, *names: str) -> dict[str, forms.Field]:
    return {name: Lines(part.model_fields[name].description) for name in names}


class RecruitingForm(PartForm):
    def inputs(self) -> dict[str, forms.Field]:
        return (
            _plain(Recruiting, "admit", "id_parameter", "platform", "platform_replaces")
            | _lines(Recruiting, "barred_studies")
            | _plain(Recruiting, "most_per_address", "reward", "break_every")
            | {"debrief": _area(Recruiting.model_fields["debrief"].description, 4)}
        )


class OutcomesForm(PartForm):
    def inputs(self) -> dict[str, forms.Field]:
        return {
            outcome.value: forms.CharField(required=False, help_text=MEANINGS[outcome]) for outcome in Outcome
        }


class QualityForm(PartForm):
    def inputs(self) -> dict[str, forms.Field]:
        exclude = forms.MultipleChoiceField(
            required=False,
            choices=[(flag, flag) for flag in FLAGS],
            widget=forms.CheckboxSelectMultiple,
            help_text=Quality.model_fields["exclude"].description or "",
        )
        return _plain(Quality, "fastest_seconds", "same_share", "fewest_trials", "failures") | {
            "exclude": exclude
        }


class ScreeningForm(PartForm):
    def inputs(self) -> dict[str, forms.Field]:
        quotas = Quotas("The most seats for an option, as in: woman = 6.")
        return {"question": _area(), **_lines(Screening, "options", "accept"), "quotas": quotas}


class CheckForm(PartForm):
    def inputs(self) -> dict[str, forms.Field]:
        hint = "Say which option to choose, or state something absurd. Being fooled by a model is no failure."
        return {"question": _area(hint), **_lines(Check, "options", "accept")}


class PracticeForm(PartForm):
    def inputs(self) -> dict[str, forms.Field]:
        fields = Practice.model_fields
        hint = f"{fields['texts'].description} Between two texts, put a line of {TEXT_BREAK} alone."
        return {
            "texts": Texts(required=False, widget=forms.Textarea({"rows": 5}), help_text=hint),
            **{name: _area(fields[name].description) for name in ("source", "feedback")},
            **_plain(Practice, "task"),
        }


class RunningForms:
    """Every form of the page. In an opened study, what is frozen is shown and can't be changed."""

    def __init__(self, study: Study, data: Any) -> None:
        stored, self.error = study.spec.as_data(), ""
        recruiting, quality = stored["recruiting"], stored["quality"]
        self.recruiting = RecruitingForm(data, initial=recruiting)
        self.quality = QualityForm(data, initial=quality)
        self.codes = OutcomesForm(data, initial=recruiting["codes"], prefix="codes")
        self.links = OutcomesForm(data, initial=recruiting["links"], prefix="links")

        def several(name: str, form: type[PartForm], part: dict[str, Any]) -> list[PartForm]:
            entries = part[name] + [{}] * 3 * study.is_draft
            return [form(data, initial=entry, prefix=f"{name}-{n}") for n, entry in enumerate(entries)]

        self.screening = several("screening", ScreeningForm, recruiting)
        self.practice = several("practice", PracticeForm, recruiting)
        self.checks = several("checks", CheckForm, quality)
        for form in [] if study.is_draft else [self.recruiting, self.quality, *self._entries]:
            for name, field in form.fields.items():
                field.disabled = name not in (*AMENDABLE, "quotas")

    @property
    def _entries(self) -> list[PartForm]:
        return [*self.screening, *self.practice, *self.checks]

    @property
    def every(self) -> list[PartForm]:
        return [self.recruiting, self.quality, self.codes, self.links, *self._entries]

    def _filled(self, name: str) -> list[PartForm]:
        return [form for form in getattr(self, name) if any(form.values().values())]

    def read(self) -> dict[str, Any] | None:
        if not all([form.is_valid() for form in self.every]):  # noqa: C419  (each must get its errors)
            self.error = "Please mend the mistake marked below." if self.recruiting.is_bound else ""
            return None
        lists = {
            name: [form.values() for form in self._filled(name)]
            for name in ("screening", "practice", "checks")
        }
        outcomes = {"codes": self.codes.values(), "links": self.links.values()}
        return {
            "quality": self.quality.values() | {"checks": lists.pop("checks")},
            "recruiting": self.recruiting.values() | outcomes | lists,
        }

    def place(self, error: SpecError) -> None:
        match error.place:
            case (_, str(name), int(number), *rest) if name in ("screening", "practice", "checks"):
                form = self._filled(name)[number]
            case (_, "codes" | "links" as name, *rest):
                form = getattr(self, name)
            case (part, *rest):
                form = self.quality if part == "quality" else self.recruiting
            case _:
                form, rest = self.recruiting, []
        field = str(rest[0]) if rest and rest[0] in form.fields else None
        form.add_error(field, with_stop(capfirst(error.problem)))
        self.error = "Please mend the mistake marked below."
