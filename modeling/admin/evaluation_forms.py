"""The forms that ask for perplexities, profiles and continuations."""

from typing import Any, ClassVar

from django import forms

from modeling.evaluation import generation, perplexity, profile
from modeling.evaluation.evaluations import start_evaluation
from modeling.evaluation.inputs import Input, Stash, stashing
from modeling.evaluation.request import Request
from modeling.models import Corpus, Evaluation, TrainedModel
from modeling.training.access import check_model
from modeling.training.references import Reference
from workspace.admin.forms import LinesField, PartForm, SeveralFilesField, encoding_input, input_for
from workspace.fields import validated
from workspace.models import Team


def _stored(team: Team, label: str, help_text: str = "") -> forms.Field:
    return forms.ModelMultipleChoiceField(
        Corpus.objects.filter(team=team),
        required=False,
        label=label,
        help_text=help_text,
        widget=forms.CheckboxSelectMultiple,
    )


def _uploads(help_text: str) -> dict[str, forms.Field]:
    return {
        "files": SeveralFilesField(required=False, allow_empty_file=True, help_text=help_text),
        "text_column": forms.CharField(required=False, help_text="In a table. Default: text."),
        "encoding": encoding_input(),
    }


class EvaluationForm(PartForm):
    kind: ClassVar[type[Request]]
    title: ClassVar[str]
    submit: ClassVar[str]
    settings: ClassVar[tuple[str, ...]]

    def inputs(self) -> dict[str, forms.Field]:
        names = TrainedModel.objects.filter(team=self.scope.team).exclude(files=[]).order_by("pk")
        return {
            "model": forms.MultipleChoiceField(
                required=False,
                label="Models trained here",
                choices=names.values_list("name", "name"),
                widget=forms.CheckboxSelectMultiple,
            ),
            "other_models": LinesField(
                f"Names on the Hugging Face hub{', or folders' * self.scope.may_name_paths}."
            ),
            **self.own_inputs(),
            **{name: input_for(self.kind.model_fields[name], unset="default") for name in self.settings},
        }

    def own_inputs(self) -> dict[str, forms.Field]:
        return {}

    def ask(self, stash: Stash, given: dict[str, Any]) -> Request:
        return validated(self.kind, given)

    def texts(self, stash: Stash) -> list[Input]:
        uploaded = [stash.read(upload, upload.name) for upload in self.cleaned_data["files"]]
        return [*uploaded, *map(Input.of, self.cleaned_data["corpora"])]

    def start(self) -> Evaluation:
        data = self.cleaned_data
        for name in data["other_models"]:
            check_model(self.scope, name)
        models = list(map(Reference.to, data["model"] + data["other_models"]))
        with stashing(self.scope.team, data.get("text_column") or "text", data.get("encoding")) as stash:
            return start_evaluation(stash, self.ask(stash, self.values(self.settings) | {"models": models}))


class GenerationForm(EvaluationForm):
    kind, settings = generation.Generation, generation.SETTINGS
    title, submit = "Continue a prompt", "Generate"

    def inputs(self) -> dict[str, forms.Field]:
        inputs = super().inputs()
        inputs["prompt"].widget = forms.Textarea({"rows": 2, "dir": "auto"})
        return {"prompt": inputs["prompt"]} | inputs


class PerplexityForm(EvaluationForm):
    kind, settings = perplexity.Perplexity, perplexity.SETTINGS
    title, submit = "Measure perplexity", "Measure"

    def own_inputs(self) -> dict[str, forms.Field]:
        return {
            "held_out": forms.BooleanField(
                required=False,
                initial=True,
                label="Held-out text",
                help_text="Of the models trained here, by source.",
            ),
            "corpora": _stored(self.scope.team, "Stored corpora"),
            **_uploads("Each gets a row. Plain text, CSV, XLSX, JSONL or CoNLL-U, gzipped or not."),
        }

    def ask(self, stash: Stash, given: dict[str, Any]) -> Request:
        held_out = perplexity.held_out_of(given["models"]) if self.cleaned_data["held_out"] else []
        return validated(self.kind, given | {"texts": list(dict.fromkeys(held_out + self.texts(stash)))})


class ProfileForm(EvaluationForm):
    kind, settings = profile.Profiles, profile.SETTINGS
    title, submit = "Compare linguistic profiles", "Profile"

    def own_inputs(self) -> dict[str, forms.Field]:
        return {
            "udpipe": forms.FileField(
                required=False, label="UDPipe model", help_text="Raw text and models need this, or Stanza."
            ),
            "corpora": _stored(self.scope.team, "Stored corpora"),
            **_uploads(
                "CoNLL-U or raw text. The reference is the first file, else the first corpus, else the first "
                "model's held-out text."
            ),
            "frequencies": _stored(
                self.scope.team, "Frequent words from", "Default: the model's sources, else all the texts."
            ),
        }

    def ask(self, stash: Stash, given: dict[str, Any]) -> Request:
        if upload := self.cleaned_data["udpipe"]:
            given["udpipe"] = stash.copy(upload, upload.name)
        given |= {
            "texts": self.texts(stash),
            "frequencies": list(map(Input.of, self.cleaned_data["frequencies"])),
        }
        return validated(profile.Profiles, given).with_defaults()


FORMS: dict[str, type[EvaluationForm]] = {
    form.kind.kind: form for form in (GenerationForm, PerplexityForm, ProfileForm)
}
