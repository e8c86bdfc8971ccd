"""Judgements that were collected anywhere: a file or a DataFrame, with a row for each text judged."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from annotation.analysis.judgements import Judged, Judgements
from annotation.analysis.percentages import Tally
from annotation.analysis.report import Report
from annotation.analysis.results import COUNTED, OPTIONAL, STATUSES, by_status
from annotation.analysis.rows import Columns, Source
from annotation.analysis.statistics import TaskStatistics, statistics_class
from annotation.design.cells import POOLED
from annotation.design.checks import near_twins
from annotation.tasks import TASK_KINDS
from workspace.errors import InputError
from workspace.phrasing import counted, listed, suggestion
from workspace.tables.files import TextFile, open_text
from workspace.tables.reading import Row
from workspace.tables.table import Value

MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "#n/a"}
MOST_LEVELS = 200  # systems, conditions or criteria
MOST_COUNTS = 200_000  # rows of the counts table


@dataclass(frozen=True)
class OutsideResult:
    statistics: TaskStatistics
    title: str
    criterion: str
    notes: list[str]
    facts: dict[str, Value]
    question: str = ""

    @property
    def tally(self) -> Tally:
        return self.statistics.tally


@dataclass
class _Criterion:
    lines: list[int] = field(default_factory=list)
    rows: list[Judged] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # each subject's status
    systems: set[str] = field(default_factory=set)
    conditions: set[str] = field(default_factory=set)
    missing: int = 0


def analyse(
    data: Any,
    task: str,
    *,
    columns: Mapping[str, str] | None = None,
    answers: Mapping[str, str] | None = None,
    gold: str | None = None,
    machine_answer: str | None = None,
    criterion: str | None = None,
    include: Collection[str] = (),
) -> Report:
    """`data` is a pandas DataFrame, or a file's path. docs/statistics.md explains the other arguments."""
    for given, known, what in (([task], TASK_KINDS, "task kind"), (include, OPTIONAL, "status to include")):
        if wrong := [name for name in given if name not in known]:
            raise InputError(f'There is no {what} "{wrong[0]}". {suggestion(wrong[0], known)}')
    source = Source(
        open_text(Path(data)) if isinstance(data, str | PathLike) else data, Columns(columns or {})
    )
    reader = _Reader(source, task, include)
    found = reader.criteria({str(a).strip().casefold(): str(b).strip() for a, b in (answers or {}).items()})
    if criterion is not None and criterion not in found:
        raise InputError(f'{source.name} has no criterion "{criterion}". {suggestion(criterion, found)}')
    machine_answer = reader.machine_answer(machine_answer)
    results = [
        _result(source, task, name, len(found) > 1, own, machine_answer, gold)
        for name, own in sorted(found.items(), key=lambda entry: _natural(entry[0]))
        if criterion in (None, name)
    ]
    name = PurePath(source.name).name if isinstance(source.data, TextFile) else "Judgements"
    return Report(name, results, reader.simulated)


def mapping(pairs: Iterable[str]) -> dict[str, str]:
    """From words such as subject=rater."""
    found = {}
    for pair in pairs:
        key, sign, value = pair.partition("=")
        if not sign or not key.strip():
            raise InputError(f'"{pair}" is not a pair such as subject=rater.')
        found[key] = value
    return found


class _Reader:
    def __init__(self, source: Source, task: str, include: Collection[str]) -> None:
        self._source, self._task, self._include = source, task, include
        self._machine_answers: set[str] = set()
        self.simulated = False

    def _of_task(self) -> Iterator[Row]:
        tasks: Counter[str] = Counter()
        for row in self._source.rows():
            tasks[task := row.cells.get("task", "").casefold() or self._task] += 1
            if task == self._task:
                yield row
            elif task not in TASK_KINDS:
                raise self._source.unknown(row, "task", TASK_KINDS)
        if not tasks[self._task]:
            others = f" It has: {listed(tasks)}." if tasks else ""
            raise InputError(f"{self._source.name} has no {self._task} judgements.{others}")

    def criteria(self, answers: Mapping[str, str]) -> dict[str, _Criterion]:
        found: dict[str, _Criterion] = {}
        for row in self._of_task():
            cells = row.cells
            own = found.get(name := cells.get("criterion") or "overall") or found.setdefault(
                name, _Criterion()
            )
            status = cells.get("status", "").casefold() or COUNTED
            answer = answers.get(cells["answer"].casefold(), cells["answer"])
            self._machine_answers.add(cells.get("machine_answer", ""))
            self.simulated |= cells.get("simulated") == "yes"
            if status not in STATUSES:
                raise self._source.unknown(row, "status", STATUSES)
            if answer.casefold() in MISSING:
                own.missing += 1
                own.systems.update(filter(None, [cells["system"]]))  # its rank is taken all the same
                continue
            judged = self._source.judged(row, answer)
            own.systems.add(judged.system)
            own.conditions.add(judged.condition)
            if status == COUNTED or status in self._include:
                own.lines.append(row.line)
                own.rows.append(judged)
            else:
                own.left_out[judged.subject] = status
            if max(len(found), len(own.systems), len(own.conditions)) > MOST_LEVELS:
                raise InputError(
                    f"{self._source.place(row.line)}: there are over {MOST_LEVELS} systems, conditions or "
                    "criteria. Is each column the right one?"
                )
        return found

    def machine_answer(self, given: str | None) -> str:
        known, stated = TASK_KINDS[self._task].machine_answers, sorted(self._machine_answers - {""})
        if not given and len(stated) > 1:
            raise InputError(f"{self._source.name} gives several machine answers: {listed(stated)}.")
        answer = (given or next(iter(stated), statistics_class(self._task).outside_machine_answer)).casefold()
        if answer not in known:
            raise InputError(
                f'The machine answer of a {self._task} can\'t be "{answer}". {suggestion(answer, known)}'
            )
        return answer


def _result(
    source: Source,
    task: str,
    criterion: str,
    several: bool,
    own: _Criterion,
    machine_answer: str,
    gold: str | None,
) -> OutsideResult:
    rules, kind = TASK_KINDS[task], statistics_class(task)
    systems, conditions = sorted(own.systems, key=_natural), sorted(own.conditions, key=_natural)
    if not conditions:
        raise InputError(
            f'{source.name} has no answers for "{criterion}".'
            if several
            else f"{source.name} has no answers."
        )
    if len(systems) < rules.fewest_systems:
        raise InputError(f"{source.name}: {task} needs at least {rules.fewest_systems} systems.")
    if gold and gold not in systems:
        raise InputError(f'{source.name} has no system "{gold}". It has: {listed(systems)}.')
    if POOLED in conditions and len(conditions) > 1:
        line = next((n for n, row in zip(own.lines, own.rows, strict=True) if row.condition == POOLED), None)
        place = source.place(line) if line else source.name
        raise InputError(f'{place}: the condition is empty or "{POOLED}", though other rows have one.')
    if len(systems) * len(conditions) * len(rules.answers(len(systems))) > MOST_COUNTS:
        raise InputError(
            f"{source.name}: systems by conditions by answers makes over {MOST_COUNTS:,} counts."
        )
    read = cache(lambda text: kind.read_answer(text, len(systems)))
    rows = []
    for line, row in zip(own.lines, own.rows, strict=True):
        try:
            rows.append(Judged(*row[:4], read(row.answer), *row[5:]))
        except ValueError as fault:
            raise InputError(
                f'{source.place(line)}: the answer "{row.answer[:50]}" {fault}. Mend it, or map it to one.'
            ) from fault
    rows, remarks = kind.settle(rows, lambda place: source.place(own.lines[place]))
    judgements = Judgements.of(rows, systems, conditions, rules.answers(len(systems)))
    legend = rules.legend(machine_answer, rules.strings())
    taken, left_out = judgements.subject.used, Counter(own.left_out.values())
    notes = [legend, f"{counted(taken, 'subject')}. Left out: {by_status(left_out) or 'nobody'}.", *remarks]
    notes += [f"Skipped: {counted(own.missing, 'row')} without an answer."] * bool(own.missing)
    notes += [*_twins("systems", systems), *_twins("conditions", conditions)]
    facts: dict[str, Value] = {
        "machine_answer": machine_answer,
        "subjects": taken,
        "subjects_left_out": left_out.total(),
    }
    title = f"{rules.title}, {criterion}" if several else rules.title
    return OutsideResult(
        kind(judgements, machine_answer, gold), title, criterion, list(filter(None, notes)), facts
    )


def _natural(name: str) -> list:
    """Puts 5+5 before 5+10."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [[int(part) if place % 2 else part for place, part in enumerate(parts)], name]


def _twins(what: str, names: Iterable[str]) -> Iterator[str]:
    for spellings in near_twins(list(names)):
        yield f"These are taken as different {what}, but may be meant as one: {spellings}."
