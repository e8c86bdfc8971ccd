"""This module builds the forms that define a study, and reads the spec from them."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.text import capfirst

from annotation.admin.inputs import SEE_BELOW, InputsForm, Lines, inputs_for, show_error
from annotation.admin.task_forms import StringsForm, TaskForm
from annotation.design.factors import Design
from annotation.design.grid import Texts
from annotation.design.stimulus_files import read_stimuli
from annotation.design.strings import COMMON, default_strings
from annotation.spec.study import SpecError, StudySpec, parse_spec
from annotation.systems.registry import SYSTEM_KINDS
from annotation.tasks.registry import TASK_KINDS
from modeling.models import Corpus
from workspace.admin.forms import PartForm, encoding_input, input_for
from workspace.core.errors import InputError
from workspace.files.text import read_text
from workspace.teams.scopes import Scope

# What a new study starts from: the design of the GePpeTto paper.
NEW_STUDY: dict[str, Any] = {
    "systems": [
        {"name": "Gold", "kind": "gold"},
        {"name": "GPT-2", "kind": "causal_lm", "model": "openai-community/gpt2"},
        {"name": "Markov", "kind": "markov"},
    ],
    "tasks": [{"kind": "ranking", "subjects": 12}, {"kind": "classification", "subjects": 12}],
}
PARAGRAPHS = ("instruction", "prefill", "system_prompt")  # a one-line input would drop their line breaks
READING = ("system_columns", "empty_texts")  # the keys that say how a file of stimuli is read
EMPTY_TEXTS = {"": "Refuse the file", "drop": "Drop their items", "show": "Show them as empty"}


GENERAL = inputs_for(StudySpec, "title", "slug", "language", "seed", "idle_minutes")
DESIGN = {name: field for name, field in inputs_for(Design).items() if name != "replaced"}


class SourceForm(PartForm):
    """This form chooses between a corpus and a file of ready-made texts."""

    def inputs(self) -> dict[str, forms.Field]:
        sources = {"corpus": "Generate them from a corpus", "stimuli": "Upload ready-made texts"}
        kept = f" Leave it empty to keep {self.initial['stimuli']}." if self.initial.get("stimuli") else ""
        return {
            "source": forms.ChoiceField(label="Texts", choices=sources, widget=forms.RadioSelect),
            "corpus": forms.ChoiceField(
                required=False,
                choices=[("", "–"), *Corpus.objects.filter(team=self.scope.team).values_list("name", "name")],
                help_text=StudySpec.model_fields["corpus"].description or "",
            ),
            "file": forms.FileField(
                required=False,
                allow_empty_file=True,
                help_text="CSV, XLSX or JSON with the columns item, system, condition and text, "
                f"or with a column for each system.{kept}",
            ),
            "gold": forms.CharField(required=False, help_text="The system that is human text, if any."),
            "system_columns": Lines(StudySpec.model_fields["system_columns"].description),
            "empty_texts": forms.ChoiceField(required=False, choices=EMPTY_TEXTS),
            "encoding": encoding_input(),
        }


class SystemForm(PartForm):
    """This form edits one system. It has the inputs of every kind, and a script shows the chosen kind's."""

    def inputs(self) -> dict[str, forms.Field]:
        kinds = {"": "(no system)"} | {kind: kind for kind in SYSTEM_KINDS}
        inputs: dict[str, forms.Field] = {"kind": forms.ChoiceField(required=False, choices=kinds)}
        for system in SYSTEM_KINDS.values():
            for name, info in system.model_fields.items():
                if name not in inputs:
                    inputs[name] = input_for(info)
                    if name in PARAGRAPHS:
                        inputs[name].widget = forms.Textarea({"rows": 2, "dir": "auto"})
                    users = [kind for kind, other in SYSTEM_KINDS.items() if name in other.model_fields]
                    inputs[name].widget.attrs["data-kinds"] = " ".join(users)
        return inputs

    def system(self) -> dict[str, Any] | None:
        """Return the system's table of the spec, or None if no kind is chosen."""
        kind = self.cleaned_data.get("kind")
        return self.values(SYSTEM_KINDS[kind].model_fields) if kind else None


class StudyForms:
    """These are all forms of the page that defines a study.

    `stored` is the spec's data that they start from.
    """

    def __init__(
        self,
        stored: dict[str, Any],
        scope: Scope,
        data: QueryDict | None = None,
        files: MultiValueDict | None = None,
    ) -> None:
        language, tasks = stored.get("language", "en"), {task["kind"]: task for task in stored["tasks"]}
        # A browser empties the file input when a page comes back with a mistake. The old file must not
        # then be kept in place of the new one.
        self.unsaved_file = str((files and files.get("file")) or (data and data.get("unsaved_file")) or "")
        source = {"source": "stimuli" if "stimuli" in stored else "corpus", **stored}
        self.general = InputsForm(GENERAL, data, initial=stored)
        self.source = SourceForm(data, files, initial=source, scope=scope)
        self.design = InputsForm(DESIGN, data, initial=stored.get("design"))
        self.systems = forms.formset_factory(SystemForm, extra=1, max_num=50)(
            data, initial=stored.get("systems"), prefix="systems"
        )
        self.tasks = [
            TaskForm(kind, language, data, tasks.get(name, {})) for name, kind in TASK_KINDS.items()
        ]
        self.strings = StringsForm(
            default_strings(COMMON, language), data, initial=stored.get("strings"), prefix="strings"
        )
        self.all_forms = [self.general, self.source, self.design, *self.systems, self.strings]
        self.all_forms += [form for task in self.tasks for form in (task, task.strings)]
        self._kept = {part: stored[part] for part in ("recruiting", "quality") if part in stored}
        # The order of tasks decides that of seats, so a study keeps the one that it has.
        self._task_order = [*tasks, *TASK_KINDS]

    def read(self) -> tuple[StudySpec, Texts | None]:
        """Return the spec and any uploaded texts. Raise InputError after marking each wrong input."""
        if not all(form.is_valid() for form in self.all_forms):
            raise InputError(SEE_BELOW)
        source, upload = self.source.cleaned_data, self.source.cleaned_data["file"]
        systems = [form for form in self.systems if form.system()]
        tasks = [form for form in self.tasks if form.cleaned_data["subjects"]]
        tasks.sort(key=lambda form: self._task_order.index(form.kind.name))
        data = self._kept | self.general.values() | self._source_keys(systems)
        if not tasks:
            raise InputError("Give at least one task some subjects.")
        data |= {"tasks": [form.task() for form in tasks], "strings": self.strings.values()}
        try:
            spec = parse_spec(data)
        except SpecError as error:
            raise InputError(self._show(error, {"systems": systems, "tasks": tasks})) from error
        if not (spec.stimuli and upload):
            return spec, None
        file = read_text(upload, upload.name, source["encoding"], language=spec.language)
        return spec, read_stimuli(file, spec.system_columns, spec.empty_texts)

    def _source_keys(self, systems: list[SystemForm]) -> dict[str, Any]:
        """Return the keys that say where the texts come from, or raise InputError if that is not settled."""
        form, upload = self.source, self.source.cleaned_data["file"]
        reading = {key: form.cleaned_data[key] for key in READING if form.cleaned_data[key]}
        if form.cleaned_data["source"] == "corpus":
            if corpus := form.values(["corpus"]):
                return corpus | {"design": self.design.values(), "systems": [row.system() for row in systems]}
            form.add_error("corpus", "Choose one.")
        elif not upload and (self.unsaved_file or "stimuli" not in form.initial):
            form.add_error("file", "Choose one.")
        elif not upload and any(reading.get(key) != form.initial.get(key) for key in READING):
            form.add_error("file", "Choose the file again, to read it in the way that you now ask.")
        else:
            name = upload.name if upload else form.initial["stimuli"]
            return form.values(["gold"]) | reading | {"stimuli": name}
        raise InputError(SEE_BELOW)

    def _show(self, error: SpecError, lists: dict[str, list[Any]]) -> str:
        """Show an error in the spec beside the input that caused it, and return the page's message."""
        match error.place:
            case (str(name), int(number), *keys):
                form = lists[name][number]
            case ("design", *keys):
                form = self.design
            case ("system_columns", *_):
                form, keys = self.source, ["system_columns"]
            case (key, *_) if key in self.general.fields:
                form, keys = self.general, [key]
            case _:
                return capfirst(str(error))
        show_error(form, error, keys)
        return SEE_BELOW
