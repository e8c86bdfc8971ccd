"""Judgements that were collected anywhere: a file or a DataFrame."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from annotation.analysis.report import Report
from annotation.analysis.results import OPTIONAL, by_status
from annotation.checks.design_check import near_twins
from annotation.design.grid import POOLED
from annotation.external.arguments import EVERY_CRITERION, Pairs, renamed_answers
from annotation.external.columns import Columns
from annotation.external.criteria import Criterion, Gathered
from annotation.external.platforms import FLAGGED
from annotation.external.rows import Source
from annotation.stats.judgements import Judgements
from annotation.stats.percentages import Tally
from annotation.stats.raters import RANDOM, RATERS
from annotation.tasks import TASK_KINDS
from annotation.tasks.base.kind import TaskKind
from annotation.tasks.base.reader import KEEP, REPEATS, KindReader, Stated, reader_class
from annotation.tasks.base.statistics import TaskStatistics, statistics_class
from annotation.tasks.rating.kind import SCALES
from workspace.core.errors import InputError
from workspace.core.phrasing import counted, listed, suggestion
from workspace.files.text import TextFile, open_text
from workspace.tables.table import Value

MOST_COUNTS = 200_000  # rows of the counts table
MOST_TWINS = 3  # notes on subjects whose names are nearly the same
INCLUDABLE = [*OPTIONAL, *FLAGGED]  # statuses that count only on request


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
    columns: Pairs | None = None,
    answers: Pairs | None = None,
    where: Pairs | None = None,
    repeats: str | None = None,
    raters: str = RANDOM,
    gold: str | None = None,
    machine_answer: str | None = None,
    criterion: str | None = None,
    include: Collection[str] = (),
    abstain: bool = False,
    scale: str | Mapping[str, str] | None = None,
    ends: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    encoding: str | None = None,
) -> Report:
    """Analyse a pandas DataFrame, or the file at a path. docs/analyse.md explains the other arguments."""
    scales, all_ends = _for_each_criterion(scale or None), _for_each_criterion(ends)
    include = [include] if isinstance(include, str) else include
    _check_names([task], TASK_KINDS, "task kind")
    _check_names(include, INCLUDABLE, "status to include")
    _check_names(scales.values(), SCALES, "scale")
    _check_names([raters], RATERS, "kind of raters")
    _check_names([repeats or KEEP], REPEATS, "way to treat repeats")
    kind = reader_class(task)
    if repeats and repeats not in kind.repeats:
        raise InputError(
            f"--repeats {repeats} is for ratings, and {task} answers have no {repeats}. "
            "Tell repeats apart by a trial column, or count each with --repeats keep."
        )

    def reader_for(name: str) -> KindReader:
        own_scale, own_ends = (of.get(name, of.get(EVERY_CRITERION)) for of in (scales, all_ends))
        return kind(Stated(own_scale, own_ends, repeats, ends_are_shared=name not in all_ends))

    data = open_text(Path(data), encoding) if isinstance(data, str | PathLike) else data
    source = Source(data, Columns(columns, kind.required, kind.further), where, include)
    gathered = Gathered(
        source,
        kind,
        reader_for,
        include,
        renamed_answers(answers),
        abstain=abstain,
        keep_repeats=repeats == KEEP,
    )
    found = dict(sorted(gathered.criteria.items(), key=lambda entry: _natural(entry[0])))
    for name in (criterion, *filter(None, [*scales, *all_ends])):
        if name is not None and name not in found:
            raise InputError(f'{source.name} has no criterion "{name}". {suggestion(name, found)}')
    chosen = {name: own for name, own in found.items() if criterion in (None, name)}
    for own in chosen.values():
        gathered.read_answers(own)
    rules = kind.rules_by_criterion(
        {name: own.reader for name, own in chosen.items()},
        {name: list({row.answer for row in own.rows}) for name, own in chosen.items()},
    )
    meaning = gathered.machine_answer(machine_answer)
    results = []
    for name, own in chosen.items():
        systems, conditions = _levels(source, own, rules[name], gold)
        judgements = Judgements.of(own.rows, systems, conditions, rules[name].answers(len(systems)))
        statistics = statistics_class(task)(
            judgements, meaning, gold, rules[name], own.reader.about, raters=raters
        )
        results.append(_result(source, statistics, own, list(found)))
    title = PurePath(source.name).name if isinstance(data, TextFile) else "Judgements"
    return Report(title, results, gathered.simulated)


def _for_each_criterion(given: Any) -> Mapping[str, Any]:
    return given if isinstance(given, Mapping) else {} if given is None else {EVERY_CRITERION: given}


def _check_names(given: Iterable[str], known: Collection[str], what: str) -> None:
    if wrong := [name for name in given if name not in known]:
        raise InputError(f'There is no {what} "{wrong[0]}". {suggestion(wrong[0], known)}')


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


def _result(source: Source, statistics: TaskStatistics, own: Criterion, criteria: list[str]) -> OutsideResult:
    kind, rules, taken = own.reader, statistics.rules, statistics.judgements.subject.used
    left_out, rows_left_out = own.left_out(source.statuses)
    notes = [
        rules.legend(statistics.machine_answer, rules.strings()),
        f"{counted(taken, 'subject')}. Left out: {by_status(left_out) or 'nobody'}.",
        *source.remarks,
        *own.remarks,
        f"Their status leaves out {kind.amount(rows_left_out)} of those who count." if rows_left_out else "",
        f"Skipped: {kind.amount(own.skipped)} without a valid answer." if own.skipped else "",
        *_twins("systems", statistics.systems),
        *_twins("conditions", statistics.conditions),
        *_twins("criteria", criteria),
        *islice(_twins("subjects", statistics.judgements.subject.levels), MOST_TWINS),
    ]
    facts: dict[str, Value] = {
        "machine_answer": statistics.machine_answer,
        "subjects": taken,
        "subjects_left_out": left_out.total(),
    }
    title = f"{rules.title}, {own.name}" if len(criteria) > 1 else rules.title
    return OutsideResult(statistics, title, own.name, list(filter(None, notes)), facts)


def _natural(name: str) -> list:
    """Return a key that sorts 5+5 before 5+10."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [[int(part) if place % 2 else part for place, part in enumerate(parts)], name]


def _twins(what: str, names: Iterable[str]) -> Iterator[str]:
    for spellings in near_twins(list(names)):
        yield f"These are taken as different {what}, but may be meant as one: {spellings}."
