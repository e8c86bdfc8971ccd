"""Every table that a study exports."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime

from annotation.design.cells import Cell
from annotation.items import versions_of
from annotation.models import Build, Judgement, Study, Subject
from annotation.results import counts_table, percentage_table, task_result
from annotation.stimuli import require_built
from annotation.tasks import TASK_KINDS
from workspace.phrasing import counted
from workspace.tables.table import Table, Value, columns

SIMULATED = "These subjects are simulated: their answers are invented, and say nothing about the texts."


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None


def _subjects(study: Study) -> list:
    return list(
        Subject.objects.filter(study=study)
        .with_status()
        .select_related("seat")
        .order_by("seat__number", "turn")
    )


def judgements_table(study: Study) -> Table:
    subjects = _subjects(study)
    rows: list[list[Value]] = []
    for subject in subjects:
        # Up to the answer at which the status was read, in case the subject is still at work.
        own = Judgement.objects.filter(subject=subject, trial__lte=subject.answered).order_by(
            "trial", "position"
        )
        cell = ("stimulus__item__label", "stimulus__system", "stimulus__condition")
        for *place, answer, server, browser, at in own.values_list(
            "trial", "position", *cell, "answer", "response_ms", "browser_ms", "answered_at"
        ):
            who = [subject.label, subject.status, subject.seat.task]
            rows.append([*who, *place, "overall", answer, server, browser, _time(at)])
    header = columns(
        *("subject", "status", "task", "trial", "position", "item", "system", "condition", "criterion"),
        *("answer", "response_ms", "browser_ms", "answered_at"),
    )
    whose = f"{counted(len(rows), 'judgement')} by {counted(len(subjects), 'subject')}"
    return Table("Judgements", header, rows, [f"{whose}. Nothing is left out; the status says who counts."])


def subjects_table(study: Study) -> Table:
    rows: list[list[Value]] = [
        [
            *(s.label, s.status, s.seat.task, s.seat.number, s.answered, s.seat.length),
            s.code if s.finished_at else None,
            *map(_time, (s.consented_at, s.finished_at, s.excluded_at, s.paid_at)),
        ]
        for s in _subjects(study)
    ]
    header = columns(
        *("subject", "status", "task", "seat", "answered", "trials", "code"),
        *("consented_at", "finished_at", "excluded_at", "paid_at"),
    )
    return Table("Subjects", header, rows, [f"{counted(len(rows), 'subject')} consented."])


def stimuli_table(study: Study) -> Table:
    spec = study.spec
    header = columns(*Cell._fields, "text", *(("prompt", "redraws", "backoffs") if spec.corpus else ()))
    rows: list[list] = [
        [item.label, v.system, v.condition, v.text, v.prompt, v.redraws, v.backoffs][: len(header)]
        for item in study.items.prefetch_related("stimuli", "generations").iterator(500)
        for v in versions_of(item)
        if v.text
    ]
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
}
TABLES = [*TASK_KINDS, "counts", *LISTINGS]


def tables_of(study: Study) -> list[str]:
    return [name for name in TABLES if name not in TASK_KINDS or study.spec.task(name)]


def build_table(study: Study, name: str, include: Collection[str] = ()) -> Table:
    """`include` names the statuses that aggregates take besides "counted"."""
    require_built(study)
    if name in LISTINGS:
        table = LISTINGS[name](study)
    elif name == "counts":
        table = counts_table(study, include)
    else:
        table = percentage_table(task_result(study, name, include))
    if not study.simulated:
        return table
    notes, facts = [SIMULATED, *table.notes], table.facts | {"simulated": "yes"}
    return replace(table, title=f"SIMULATED. {table.title}", notes=notes, facts=facts)


def export_name(study: Study, name: str, suffix: str) -> str:
    mark = "-simulated" if study.simulated and "simulated" not in study.slug else ""
    return f"{study.slug}{mark}-{name}{suffix}"
