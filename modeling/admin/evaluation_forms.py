"""This module defines the forms that ask for perplexities, profiles and continuations."""

from typing import Any, ClassVar

from django import forms

from modeling.evaluation.evaluations import start_evaluation
from modeling.evaluation.generation import Generation
from modeling.evaluation.inputs import Input, Stash, open_stash
from modeling.evaluation.perplexity import Perplexity, held_out_of
from modeling.evaluation.profile import Profiles
from modeling.evaluation.request import EvaluationRequest
from modeling.models import Corpus, Evaluation, TrainedModel
from modeling.training.access import check_model
from modeling.training.references import Reference
from workspace.admin.forms import LinesField, PartForm, SeveralFilesField, encoding_input, input_for
from workspace.fields import validated


class EvaluationForm(PartForm):
    """This base form chooses models, and starts an evaluation of the subclass's `kind`."""

    kind: ClassVar[type[EvaluationRequest]]
    title: ClassVar[str]
    submit: ClassVar[str]

    def inputs(self) -> dict[str, forms.Field]:
        fields = self.kind.model_fields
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
            **self.extra_inputs(),
            **{name: input_for(fields[name], unset="default") for name in self.kind.settings},
        }

    def extra_inputs(self) -> dict[str, forms.Field]:
        """Return the inputs that this kind of evaluation adds between the models and the settings."""
        return {}

    def corpora_input(self, label: str, help_text: str = "") -> forms.Field:
        """Build a list of check boxes for the team's corpora."""
        corpora = Corpus.objects.filter(team=self.scope.team)
        return forms.ModelMultipleChoiceField(
            corpora, required=False, label=label, help_text=help_text, widget=forms.CheckboxSelectMultiple
        )

    def text_inputs(self, help_text: str) -> dict[str, forms.Field]:
        """Build the inputs that choose stored corpora and upload files."""
        return {
            "corpora": self.corpora_input("Stored corpora"),
            "files": SeveralFilesField(required=False, allow_empty_file=True, help_text=help_text),
            "text_column": forms.CharField(required=False, help_text="In a table. Default: text."),
            "encoding": encoding_input(),
        }

    def build_request(self, stash: Stash, given: dict[str, Any]) -> EvaluationRequest:
        """Build the request from the given models and settings, and from this kind's own inputs."""
        return validated(self.kind, given)

    def texts(self, stash: Stash) -> list[Input]:
        """Store the uploaded files, and return them and the chosen corpora as inputs."""
        uploaded = [stash.read(upload, upload.name) for upload in self.cleaned_data["files"]]
        return [*uploaded, *map(Input.of, self.cleaned_data["corpora"])]

    def start(self) -> Evaluation:
        """Start the evaluation that the valid form describes."""
        data = self.cleaned_data
        for name in data["other_models"]:
            check_model(self.scope, name)
        models = list(map(Reference.to, data["model"] + data["other_models"]))
        given = self.values(self.kind.settings) | {"models": models}
        with open_stash(self.scope.team, data.get("text_column") or "text", data.get("encoding")) as stash:
            return start_evaluation(stash, self.build_request(stash, given))


class GenerationForm(EvaluationForm):
    kind, title, submit = Generation, "Continue a prompt", "Generate"

    def inputs(self) -> dict[str, forms.Field]:
        inputs = super().inputs()
        inputs["prompt"].widget = forms.Textarea({"rows": 2, "dir": "auto"})
        return {"prompt": inputs["prompt"]} | inputs


class PerplexityForm(EvaluationForm):
    kind, title, submit = Perplexity, "Measure perplexity", "Measure"

    def extra_inputs(self) -> dict[str, forms.Field]:
        return {
            "held_out": forms.BooleanField(
                required=False,
                initial=True,
                label="Held-out text",
                help_text="Measure on the text that the models trained here held out, by source.",
            ),
            **self.text_inputs("Each gets a row. Plain text, CSV, XLSX, JSONL or CoNLL-U, gzipped or not."),
        }

    def build_request(self, stash: Stash, given: dict[str, Any]) -> EvaluationRequest:
        held_out = held_out_of(given["models"]) if self.cleaned_data["held_out"] else []
        return validated(self.kind, given | {"texts": list(dict.fromkeys(held_out + self.texts(stash)))})


class ProfileForm(EvaluationForm):
    kind, title, submit = Profiles, "Compare linguistic profiles", "Profile"

    def extra_inputs(self) -> dict[str, forms.Field]:
        return {
            "udpipe": forms.FileField(
                required=False, label="UDPipe model", help_text="Raw text and models need this, or Stanza."
            ),
            **self.text_inputs(
                "CoNLL-U or raw text. The reference is the first file, else the first corpus, else the first "
                "model's held-out text."
            ),
            "frequencies": self.corpora_input(
                "Frequent words from", "Default: the model's sources, else all the texts."
            ),
        }

    def build_request(self, stash: Stash, given: dict[str, Any]) -> EvaluationRequest:
        if upload := self.cleaned_data["udpipe"]:
            given["udpipe"] = stash.copy(upload, upload.name)
        given["texts"] = self.texts(stash)
        given["frequencies"] = list(map(Input.of, self.cleaned_data["frequencies"]))
        return validated(Profiles, given).with_defaults()


FORMS = {form.kind.kind: form for form in (GenerationForm, PerplexityForm, ProfileForm)}
