"""Every table that a study exports."""

from collections.abc import Callable, Collection
from datetime import datetime

from annotation.analysis import tables
from annotation.analysis.report import tables_of_task
from annotation.design.cells import ABOUT, About, Cell
from annotation.items import versions_of
from annotation.models import Build, Judgement, Study, Subject, Trial
from annotation.results import report_of
from annotation.stimuli import about_items, require_built, stimuli_by_cell
from annotation.tasks import TASK_KINDS
from workspace.phrasing import counted
from workspace.tables.table import Column, Table, Value, columns

SIMULATED = tables.SIMULATED


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None


def subjects_in(study: Study) -> list:
    return list(
        Subject.objects.filter(study=study)
        .with_status()
        .select_related("seat")
        .order_by("seat__number", "turn")
    )


def judgements_table(study: Study) -> Table:
    return judgements_of(study, subjects_in(study))


def judgements_of(study: Study, subjects: list) -> Table:
    meaning = {task.kind: task.means_machine for task in study.spec.tasks}
    rows: list[list[Value]] = []
    for subject in subjects:
        # Up to the answer at which the status was read, in case the subject is still at work.
        own = Judgement.objects.filter(subject=subject, trial__lte=subject.answered).order_by(
            "trial", "position", "pk"
        )
        cell = ("stimulus__item__label", "stimulus__system", "stimulus__condition")
        for *place, answer, server, browser, at in own.values_list(
            "trial", "position", *cell, "criterion", "answer", "response_ms", "browser_ms", "answered_at"
        ):
            who = [subject.label, subject.status, subject.seat.task]
            rows.append([*who, *place, answer, server, browser, _time(at), meaning[subject.seat.task]])
    header = columns(
        *("subject", "status", "task", "trial", "position", "item", "system", "condition", "criterion"),
        *("answer", "response_ms", "browser_ms", "answered_at", "machine_answer"),
    )
    whose = f"{counted(len(rows), 'judgement')} by {counted(len(subjects), 'subject')}"
    return Table("Judgements", header, rows, [f"{whose}. Nothing is left out; the status says who counts."])


def subjects_table(study: Study) -> Table:
    return subjects_of(subjects_in(study))


def subjects_of(subjects: list) -> Table:
    rows: list[list[Value]] = [
        [
            *(s.label, s.status, s.seat.task, s.seat.number, s.answered, s.seat.length),
            s.code if s.finished_at else None,
            *map(_time, (s.consented_at, s.finished_at, s.excluded_at, s.paid_at)),
        ]
        for s in subjects
    ]
    header = columns(
        *("subject", "status", "task", "seat", "answered", "trials", "code"),
        *("consented_at", "finished_at", "excluded_at", "paid_at"),
    )
    return Table("Subjects", header, rows, [f"{counted(len(rows), 'subject')} consented."])


def seats_table(study: Study) -> Table:
    cells = {pk: cell for cell, pk in stimuli_by_cell(study, "pk").items()}
    trials = Trial.objects.filter(seat__study=study).order_by("seat__number", "number")
    rows: list[list[Value]] = [
        [seat, task, trial, position, *cells[pk]]
        for seat, task, trial, stimuli in trials.values_list(
            "seat__number", "seat__task", "number", "stimuli"
        )
        for position, pk in enumerate(stimuli, 1)
    ]
    notes = ["The seats are planned when the study opens."] if study.is_draft else []
    return Table("Seat plan", columns("seat", "task", "trial", "position", *Cell._fields), rows, notes)


def stimuli_table(study: Study) -> Table:
    spec = study.spec
    header = columns(*Cell._fields, "text", *(("prompt", "redraws", "backoffs") if spec.corpus else ()))
    rows: list[list] = [
        [item.label, v.system, v.condition, v.text, v.prompt, v.redraws, v.backoffs][: len(header)]
        for item in study.items.prefetch_related("stimuli", "generations").iterator(500)
        for v in versions_of(item)
        if v.text
    ]
    about = about_items(study)
    for column in (name for name in ABOUT if any(own.cells[name] for own in about.values())):
        header.append(Column(column))
        rows = [[*row, about.get(row[0], About()).cells[column]] for row in rows]
    credits = [f"Corpus: {corpus.credit}" for corpus in study.corpora.exclude(credit="")]
    return Table("Stimuli", header, rows, credits)


def systems_table(study: Study) -> Table:
    provenance = Build.objects.filter(study=study).values_list("provenance", flat=True).first() or {}
    spec = study.spec
    rows: list[list[Value]] = []
    for system in spec.systems:
        settings = system.model_dump(exclude={"name"}, exclude_none=True) | dict(
            sorted(provenance[system.name].items())
        )
        rows += [[system.name, setting, str(value)] for setting, value in settings.items()]
    if spec.stimuli:
        rows = [[name, "kind", "gold" if name == spec.gold else "ready-made"] for name in study.systems]
    return Table("Systems and their settings", columns("system", "setting", "value"), rows)


LISTINGS: dict[str, Callable[[Study], Table]] = {
    "judgements": judgements_table,
    "subjects": subjects_table,
    "stimuli": stimuli_table,
    "systems": systems_table,
    "seats": seats_table,
}
TABLES = [*(name for kind in TASK_KINDS for name in tables_of_task(kind)), "counts", *LISTINGS]


def tables_of(study: Study) -> list[str]:
    kinds = [kind for kind in TASK_KINDS if study.spec.task(kind)]
    return [*(name for kind in kinds for name in tables_of_task(kind)), "counts", *LISTINGS]


def build_table(study: Study, name: str, include: Collection[str] = ()) -> Table:
    """`include` names the statuses that aggregates take besides "counted"."""
    require_built(study)
    if name not in LISTINGS:
        return report_of(study, include, None if name == "counts" else name.partition("-")[0]).table(name)
    table = LISTINGS[name](study)
    return tables.as_simulated(table) if study.simulated else table


def export_name(study: Study, name: str, suffix: str) -> str:
    mark = "-simulated" if study.simulated and "simulated" not in study.slug else ""
    return f"{study.slug}{mark}-{name}{suffix}"
