"""The table of every stored judgement. It may have millions of rows, so it is read as it is written."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from django.db.models import Count, Max

from annotation.design.grid import About
from annotation.models import Judgement, Study, Subject, SubjectStatus
from annotation.reports.subjects import time_of, withdrawn_note
from annotation.stimuli.store import about_items
from workspace.core.phrasing import counted
from workspace.core.thread_priority import give_way
from workspace.tables.table import StreamedRows, Table, Value, columns

TRIALS_PER_QUERY = 200  # short queries hold no snapshot open, and leave gaps for subjects' requests
HEADER = (
    *("subject", "status", "task", "trial", "position", "item", "system", "condition", "criterion"),
    *("answer", "response_ms", "browser_ms", "answered_at", "machine_answer"),
)


class Judge(NamedTuple):
    """A subject, when the export began. Later answers are left out, so that they agree with the status."""

    pk: int
    label: str
    status: str
    task: str
    answered: int
    withdrawn_at: datetime | None


def judgements_table(study: Study) -> Table:
    subjects: Any = Subject.objects.filter(study=study).with_status().order_by("seat__number", "turn")
    rows = subjects.values_list("pk", "label", "status", "seat__task", "answered", "withdrawn_at")
    return _table(study, [Judge(*row) for row in rows])


def judgements_of(study: Study, subjects: Sequence[Any]) -> Table:
    """Of subjects that have been read already, each with its `status`."""
    return _table(
        study, [Judge(s.pk, s.label, s.status, s.seat.task, s.answered, s.withdrawn_at) for s in subjects]
    )


def _table(study: Study, everyone: list[Judge]) -> Table:
    kept, gone = [one for one in everyone if not one.withdrawn_at], withdrawn_note(everyone)
    further = [name for task in study.spec.tasks for name in task.rules.context(About())]
    rows = StreamedRows(partial(_rows, study, kept, further), _count(study, kept))
    whose = f"{counted(len(rows), 'judgement')} by {counted(len(kept), 'subject')}"
    notes = [
        f"{whose}. {gone[0]} The status says who counts."
        if gone
        else f"{whose}. Nothing is left out; the status says who counts."
    ]
    if excluded := len(study.excluded_items):
        notes.append(f"The judgements of {counted(excluded, 'excluded item')} have the status excluded.")
    return Table("Judgements", columns(*HEADER, *further), rows, notes)


def _count(study: Study, judges: list[Judge]) -> int:
    by_subject = Judgement.objects.filter(subject__study=study).values_list("subject")
    stored = {pk: (count, last) for pk, count, last in by_subject.annotate(Count("trial"), Max("trial"))}
    total = 0
    for judge in judges:
        count, last = stored.get(judge.pk, (0, 0))
        if last > judge.answered:
            count = Judgement.objects.filter(subject=judge.pk, trial__lte=judge.answered).count()
        total += count
    return total


def _rows(study: Study, judges: list[Judge], further: list[str]) -> Iterator[list[Value]]:
    meaning = {task.kind: task.means_machine for task in study.spec.tasks}
    excluded, as_text = set(study.excluded_items), lru_cache(1)(time_of)  # a trial's rows share their time
    rules, about = {task.kind: task.rules for task in study.spec.tasks}, about_items(study) if further else {}

    @cache
    def context(kind: str, item: str) -> list[Value]:
        return [*map(rules[kind].context(about.get(item, About())).get, further)]

    for judge in judges:
        for *place, answer, server, browser, at in _stored(judge):
            status = SubjectStatus.EXCLUDED.value if place[2] in excluded else judge.status
            who = judge.label, status, judge.task
            yield [
                *who,
                *place,
                answer,
                server,
                browser,
                as_text(at),
                meaning[judge.task],
                *context(judge.task, place[2]),
            ]


def _stored(judge: Judge) -> Iterator[tuple[Any, ...]]:
    cell = ("stimulus__item__label", "stimulus__system", "stimulus__condition")
    for done in range(0, judge.answered, TRIALS_PER_QUERY):
        give_way()
        trials = done + 1, min(done + TRIALS_PER_QUERY, judge.answered)
        own = Judgement.objects.filter(subject=judge.pk, trial__range=trials)
        yield from own.order_by("trial", "position", "pk").values_list(
            "trial", "position", *cell, "criterion", "answer", "response_ms", "browser_ms", "answered_at"
        )
