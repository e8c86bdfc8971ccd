"""This module defines the forms of identification experiments."""

import re
from typing import Any

from django import forms

from modeling.classifiers.data.columns import column_names
from modeling.classifiers.data.protocol import Protocol, renaming
from modeling.classifiers.data.reading import read_experiment, read_ids, read_new_texts, uploaded
from modeling.classifiers.methods.method import NeuralMethod
from modeling.classifiers.methods.registry import METHODS, PRESETS, members_of
from modeling.identification.experiments import store_experiment
from modeling.identification.runs import add_run
from modeling.models import Experiment, Run
from modeling.training.access import check_model
from workspace.admin.forms import LinesField, NumbersField, PartForm, encoding_input, input_for
from workspace.core.errors import InputError
from workspace.core.phrasing import pairs
from workspace.fields import validated
from workspace.files.text import check_storable, normalised, read_text


def _file(help_text: str, **options: Any) -> forms.Field:
    return forms.FileField(allow_empty_file=True, help_text=help_text, **{"required": False, **options})


class ExperimentForm(PartForm):
    """This form makes an experiment from uploaded texts."""

    def inputs(self) -> dict[str, forms.Field]:
        known = Protocol.model_fields
        return {
            "file": _file(
                "CSV, XLSX or JSONL with the columns text and label, and optionally id, author, prompt, "
                "proficiency and split. Or a zip file of a folder for each class, or of TOEFL11, the 2017 "
                "shared task, ICLE or PELIC.",
                label="Labelled texts",
                required=True,
            ),
            "name": forms.SlugField(required=False, max_length=50, help_text="Default: the file's name."),
            "columns": LinesField("If the table has other names for them, such as text=essay and label=l1."),
            "folds": input_for(known["folds"]),
            "test": _file("Another corpus to test on, instead of folds or a split.", label="Test corpus"),
            **{name: input_for(known[name]) for name in ("group_by", "seed", "cap", "exact_copies")},
            **{name: LinesField(known[name].description) for name in ("classes", "rename")},
            "ids": _file("Use only the texts whose ids this file lists."),
            "original": forms.BooleanField(
                required=False, help_text="TOEFL11's essays as they were typed, not tokenised."
            ),
            "encoding": encoding_input(),
        }

    def store(self) -> tuple[Experiment, bool]:
        """Store the experiment, and return it with whether it is new."""
        given, encoding = self.cleaned_data, self.cleaned_data["encoding"]
        chosen = self.values(Protocol.model_fields) | {"rename": renaming(given["rename"])}
        protocol, columns = validated(Protocol, chosen), column_names(given["columns"])
        ids = read_ids(read_text(given["ids"], given["ids"].name, encoding)) if given["ids"] else []
        source = uploaded(given["file"], given["file"].name, encoding)
        test_source = uploaded(given["test"], given["test"].name, encoding) if given["test"] else None
        data = read_experiment(source, test_source, protocol, ids, columns, given["original"])
        return store_experiment(self.scope.team, data, given["name"])


class RunForm(PartForm):
    """This form adds a run, with an input for each of its method's settings."""

    def __init__(self, experiment: Experiment, method: str, *args: Any, **kwargs: Any) -> None:
        self._experiment, self._method = experiment, method
        kinds = [METHODS[name] for name in members_of(method)]
        self._settings = {name: info for kind in kinds for name, info in kind.model_fields.items()}
        neural = [kind for kind in kinds if issubclass(kind, NeuralMethod)]
        self.presets = {name: pairs(kind.preset(name, {})) for kind in neural for name in kind.presets}
        super().__init__(*args, **kwargs)
        self.order_fields(["folds", "preset", "model", "fine_tune", "epochs"])

    def inputs(self) -> dict[str, forms.Field]:
        inputs: dict[str, forms.Field] = {}
        if self.presets:
            choices = [("", "what suits the machine"), *((name, name) for name in PRESETS)]
            inputs["preset"] = forms.ChoiceField(
                required=False, choices=choices, help_text="A setting that you fill in replaces the preset's."
            )
        if (folds := self._experiment.folds) > 1:
            inputs["folds"] = NumbersField(required=False, help_text=f"Such as 1, 2. Default: all {folds}.")
        inputs |= {name: input_for(info, unset="default") for name, info in self._settings.items()}
        inputs["again"] = forms.BooleanField(required=False, help_text="Reuse no earlier run.")
        return inputs

    def clean_folds(self) -> list[int]:
        if not all(re.fullmatch("[0-9]{1,3}", word) for word in self.cleaned_data["folds"]):
            raise forms.ValidationError("List the folds' numbers, with commas between them.")
        return [int(word) for word in self.cleaned_data["folds"]]

    def add(self) -> Run:
        """Add the run to the experiment, or return an earlier one that was asked for in the same way."""
        given, settings = self.cleaned_data, self.values(self._settings)
        preset, folds = given.get("preset") or None, given.get("folds", [])
        if "model" in settings:
            check_model(self.scope, settings["model"])
        return add_run(self._experiment, self._method, preset, settings, folds, again=given["again"])


class LabellingForm(forms.Form):
    """This form gives a classifier new texts to label."""

    text = forms.CharField(required=False, widget=forms.Textarea({"rows": 10, "dir": "auto"}))
    file = _file(
        "A table with the column text, and optionally id. Or one plain text, or a zip file of several.",
        label="Or a file",
    )
    columns = LinesField("If the table has other names for them, such as text=essay.")
    encoding = encoding_input()

    def texts(self) -> dict[str, str]:
        """Return the typed text, or the uploaded file's texts, by id."""
        text, file = self.cleaned_data["text"], self.cleaned_data["file"]
        if bool(text) == bool(file):
            raise InputError("Give either a text or a file.")
        if file:
            source = uploaded(file, file.name, self.cleaned_data["encoding"])
            return read_new_texts(source, column_names(self.cleaned_data["columns"]))
        return {"1": normalised(check_storable(text, "The box"))}
