"""A study's spec as forms."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import HttpRequest

from annotation.admin.task_forms import StringsForm, TaskForm
from annotation.design.factors import Design
from annotation.design.grid import Cell, read_stimuli
from annotation.design.strings import COMMON, default_strings
from annotation.spec.study import SpecError, StudySpec, parse_spec
from annotation.systems import SYSTEM_KINDS
from annotation.tasks import TASK_KINDS
from modeling.models import Corpus
from workspace.admin.forms import LinesField, PartForm, encoding_input, input_for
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


class GeneralForm(PartForm):
    def inputs(self) -> dict[str, forms.Field]:
        names = ("title", "slug", "language", "seed", "idle_minutes")
        return {name: input_for(StudySpec.model_fields[name]) for name in names}


class DesignForm(PartForm):
    def inputs(self) -> dict[str, forms.Field]:
        return {name: input_for(info) for name, info in Design.model_fields.items() if name != "replaced"}


class SourceForm(PartForm):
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
            "system_columns": LinesField(StudySpec.model_fields["system_columns"].description),
            "empty_texts": forms.ChoiceField(required=False, choices=EMPTY_TEXTS),
            "encoding": encoding_input(),
        }

    def reading(self) -> dict[str, Any]:
        """Return the keys that say how the file is read."""
        return {name: self.cleaned_data[name] for name in READING if self.cleaned_data[name]}


class SystemForm(PartForm):
    def inputs(self) -> dict[str, forms.Field]:
        kinds = [("", "(no system)"), *((kind, kind) for kind in SYSTEM_KINDS)]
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
        kind = self.cleaned_data.get("kind")
        return self.values(SYSTEM_KINDS[kind].model_fields) if kind else None


class StudyForms:
    """Every form of the page that defines a study."""

    def __init__(self, request: HttpRequest, stored: dict[str, Any], scope: Scope | None = None) -> None:
        data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
        language, tasks = stored.get("language", "en"), {task["kind"]: task for task in stored["tasks"]}
        # A browser empties the file input when a page comes back with a mistake. The old file must not
        # then be kept in place of the new one.
        self.unsaved_file = str(request.FILES.get("file") or request.POST.get("unsaved_file", ""))
        self._stored_file = stored.get("stimuli")
        source = {"source": "stimuli" if self._stored_file else "corpus", **stored}
        self.general = GeneralForm(data, initial=stored)
        source["system_columns"] = "\n".join(stored.get("system_columns", []))
        self._stored_reading = {name: stored[name] for name in READING if name in stored}
        self.source = SourceForm(data, files, initial=source, scope=scope)
        self.design = DesignForm(data, initial=stored.get("design"))
        self.systems = forms.formset_factory(SystemForm, extra=1, max_num=50)(
            data, initial=stored.get("systems"), prefix="systems"
        )
        self.tasks = [
            TaskForm(kind, language, data, tasks.get(name, {})) for name, kind in TASK_KINDS.items()
        ]
        self.strings = StringsForm(
            default_strings(COMMON, language), data, initial=stored.get("strings"), prefix="strings"
        )
        self._kept = {part: stored[part] for part in ("recruiting", "quality") if part in stored}
        self._task_order = list(tasks)
        self.error = ""

    def all_forms(self) -> Iterator[forms.BaseForm]:
        yield from (self.general, self.source, self.design, *self.systems, self.strings)
        yield from (form for task in self.tasks for form in (task, task.strings))

    def read(self) -> tuple[StudySpec, dict[Cell, str] | None] | None:
        """The spec and any uploaded texts, or None after putting each mistake beside its input."""
        if not self.general.is_bound:
            return None
        self.error = "Please mend the mistake marked below."
        if [form for form in self.all_forms() if not form.is_valid()]:
            return None
        source, upload = self.source.cleaned_data, self.source.cleaned_data["file"]
        systems = [form for form in self.systems if form.system()]
        # The order of tasks decides that of seats, so a study keeps the one that it has.
        order = [*self._task_order, *TASK_KINDS]
        tasks = sorted(
            (f for f in self.tasks if f.cleaned_data["subjects"]), key=lambda f: order.index(f.kind.name)
        )
        data = (
            self._kept
            | self.general.values()
            | {
                "tasks": [form.task() for form in tasks],
                "strings": self.strings.values(),
            }
        )
        if source["source"] == "corpus":
            data |= self.source.values(["corpus"]) | {"design": self.design.values()}
            data["systems"] = [form.system() for form in systems]
        else:
            kept = None if self.unsaved_file else self._stored_file
            data |= self.source.values(["gold"]) | {"stimuli": upload.name if upload else kept}
            data |= self.source.reading()
        if not data.get(source["source"]):
            self.source.add_error("corpus" if source["source"] == "corpus" else "file", "Choose one.")
        elif data.get("stimuli") and not upload and self.source.reading() != self._stored_reading:
            self.source.add_error("file", "Choose the file again, to read it in the way that you now ask.")
        elif not tasks:
            self.error = "Give at least one task some subjects."
        else:
            try:
                spec = parse_spec(data)
            except SpecError as error:
                self._place(error, {"systems": systems, "tasks": tasks})
            else:
                if not (spec.stimuli and upload):
                    return spec, None
                file = read_text(upload, upload.name, source["encoding"], language=spec.language)
                return spec, read_stimuli(file, spec.system_columns, spec.empty_texts)
        return None

    def _place(self, error: SpecError, lists: dict[str, list[Any]]) -> None:
        match error.place:
            case (str(name), int(number), *rest):
                form = lists[name][number]
            case ("design", *rest):
                form = self.design
            case ("system_columns", *_):
                form, rest = self.source, ["system_columns"]
            case rest:
                form = self.general
        field = str(rest[0]) if rest and rest[0] in form.fields else None
        if field or form is not self.general:
            form.add_error(field, _sentence(error.problem))
        else:
            self.error = _sentence(str(error))


def _sentence(problem: str) -> str:
    return problem[0].upper() + problem[1:] + ("" if problem.endswith((".", "?")) else ".")
