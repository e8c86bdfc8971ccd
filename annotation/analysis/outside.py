"""Judgements that were collected anywhere: a file or a DataFrame, with a row for each text judged."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from annotation.analysis.gathering import Criterion, Gathered
from annotation.analysis.judgements import Judgements
from annotation.analysis.percentages import Tally
from annotation.analysis.reader import KindReader, reader_class
from annotation.analysis.report import Report
from annotation.analysis.results import OPTIONAL, by_status
from annotation.analysis.rows import Columns, Source
from annotation.analysis.statistics import TaskStatistics, statistics_class
from annotation.design.cells import POOLED
from annotation.design.checks import near_twins
from annotation.tasks import TASK_KINDS
from annotation.tasks.kind import TaskKind
from annotation.tasks.rating.scoring import SCALES
from workspace.errors import InputError
from workspace.phrasing import counted, listed, suggestion
from workspace.tables.files import TextFile, open_text
from workspace.tables.table import Value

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
    abstain: bool = False,
    scale: str | None = None,
    ends: Sequence[float] | None = None,
) -> Report:
    """`data` is a pandas DataFrame, or a file's path. docs/analyse.md explains the other arguments."""
    checks = (
        ([task], TASK_KINDS, "task kind"),
        (include, OPTIONAL, "status to include"),
        ([scale or "likert"], SCALES, "scale"),
    )
    for given, known, what in checks:
        if wrong := [name for name in given if name not in known]:
            raise InputError(f'There is no {what} "{wrong[0]}". {suggestion(wrong[0], known)}')
    kind = reader_class(task)(scale, ends)
    data = open_text(Path(data)) if isinstance(data, str | PathLike) else data
    source = Source(data, Columns(columns or {}, kind.required, kind.further))
    gathered = Gathered(source, kind, include, answers or {}, abstain=abstain)
    found = dict(sorted(gathered.criteria.items(), key=lambda entry: _natural(entry[0])))
    if criterion is not None and criterion not in found:
        raise InputError(f'{source.name} has no criterion "{criterion}". {suggestion(criterion, found)}')
    chosen = {name: own for name, own in found.items() if criterion in (None, name)}
    for own in chosen.values():
        gathered.read_answers(own)
    rules = kind.rules(list({row.answer for own in chosen.values() for row in own.rows}))
    meaning = gathered.machine_answer(machine_answer)
    results = []
    for name, own in chosen.items():
        systems, conditions = _levels(source, own, rules, gold)
        judgements = Judgements.of(own.rows, systems, conditions, rules.answers(len(systems)))
        statistics = statistics_class(task)(judgements, meaning, gold, rules, kind.about)
        results.append(_result(kind, statistics, name, len(found) > 1, own))
    title = PurePath(source.name).name if isinstance(data, TextFile) else "Judgements"
    return Report(title, results, gathered.simulated)


def mapping(pairs: Iterable[str]) -> dict[str, str]:
    """From words such as subject=rater."""
    found = {}
    for pair in pairs:
        key, sign, value = pair.partition("=")
        if not sign or not key.strip():
            raise InputError(f'"{pair}" is not a pair such as subject=rater.')
        found[key] = value
    return found


def _levels(source: Source, own: Criterion, rules: TaskKind, gold: str | None) -> tuple[list[str], list[str]]:
    systems, conditions = sorted(own.systems, key=_natural), sorted(own.conditions, key=_natural)
    if len(systems) < rules.fewest_systems:
        raise InputError(f"{source.name}: {rules.name} needs at least {rules.fewest_systems} systems.")
    if gold and gold not in systems:
        raise InputError(f'{source.name} has no system "{gold}". It has: {listed(systems)}.')
    if POOLED in conditions and len(conditions) > 1:
        place = source.place(own.conditions[POOLED])
        raise InputError(f'{place}: the condition is empty or "{POOLED}", though other rows have one.')
    if len(systems) * len(conditions) * len(rules.answers(len(systems))) > MOST_COUNTS:
        raise InputError(
            f"{source.name}: systems by conditions by answers makes over {MOST_COUNTS:,} counts."
        )
    return systems, conditions


def _result(
    kind: KindReader, statistics: TaskStatistics, criterion: str, several: bool, own: Criterion
) -> OutsideResult:
    rules, taken = statistics.rules, statistics.judgements.subject.used
    left_out, rows_left_out = own.left_out()
    notes = [
        rules.legend(statistics.machine_answer, rules.strings()),
        f"{counted(taken, 'subject')}. Left out: {by_status(left_out) or 'nobody'}.",
        *own.remarks,
        f"Their status leaves out {kind.amount(rows_left_out)} of those who count." if rows_left_out else "",
        f"Skipped: {kind.amount(own.skipped)} without a valid answer." if own.skipped else "",
        *_twins("systems", statistics.systems),
        *_twins("conditions", statistics.conditions),
    ]
    facts: dict[str, Value] = {
        "machine_answer": statistics.machine_answer,
        "subjects": taken,
        "subjects_left_out": left_out.total(),
    }
    title = f"{rules.title}, {criterion}" if several else rules.title
    return OutsideResult(statistics, title, criterion, list(filter(None, notes)), facts)


def _natural(name: str) -> list:
    """Puts 5+5 before 5+10."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [[int(part) if place % 2 else part for place, part in enumerate(parts)], name]


def _twins(what: str, names: Iterable[str]) -> Iterator[str]:
    for spellings in near_twins(list(names)):
        yield f"These are taken as different {what}, but may be meant as one: {spellings}."
