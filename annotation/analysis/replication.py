"""Two runs of a study side by side. Their subjects are different people, and their items may be shared."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

from annotation.analysis.notes import attempting, on_tests
from annotation.analysis.report import Report
from annotation.analysis.results import Result
from annotation.analysis.tables import PAIR_COLUMNS, TEST_COLUMNS, as_simulated, test_cells
from annotation.design.grid import Cell
from annotation.stats.comparisons import Tested, corrected
from annotation.stats.estimates import Estimate
from annotation.stats.measures import LeftOut, Measure, any_differ, cell, stored
from annotation.stats.mixed.intervals import change_between
from annotation.tasks.base.statistics import TaskStatistics
from workspace.core.errors import InputError
from workspace.core.phrasing import counted
from workspace.tables.table import Column, Table, Value

RUNS = ("first", "second")
# By a system or a pair: each run's estimate, and the change between them.
Changes = dict[tuple[str, ...], tuple[list[Estimate], Tested]]


@dataclass(frozen=True)
class Run:
    name: str
    report: Report
    texts: Mapping[Cell, str]

    @property
    def items(self) -> dict[str, frozenset]:
        """An item is the same in two runs if its label and all its texts are."""
        found: dict[str, list] = {}
        for place, text in self.texts.items():
            found.setdefault(place.item, []).append((place, text))
        return {item: frozenset(texts) for item, texts in found.items()}


class _Both:
    def __init__(self, runs: tuple[Run, Run], results: tuple[Result, Result]) -> None:
        self.results = results
        self.first, self.second = self.statistics = [of.statistics for of in results]
        if {self.first.machine_answer, self.second.machine_answer} & {"none", "first"} and (
            self.first.machine_answer != self.second.machine_answer
        ):
            raise LeftOut("the two runs' answers mean different things")
        if self.first.graded and self.first.rules.legend("none", {}) != self.second.rules.legend("none", {}):
            raise LeftOut("the two runs have different scales")
        self.systems = [system for system in self.first.ordered if system in self.second.ordered]
        if not self.systems:
            raise LeftOut("the two runs have no system in common")
        first, second = (
            set(map(run.items.get, one.judgements.item.levels))
            for run, one in zip(runs, self.statistics, strict=True)
        )
        self.shared_items = len(first & second)
        self._overlap = self.shared_items / math.sqrt(len(first) * len(second))

    def _changes(self, estimates: Mapping[tuple[str, ...], list[Estimate]]) -> Changes:
        tests = corrected({key: change_between(a, b, self._overlap) for key, (a, b) in estimates.items()})
        return {key: (both, tests[key]) for key, both in estimates.items()}

    def system_changes(self) -> Changes:
        if self.first.side_by_side and set(self.first.systems) != set(self.second.systems):
            raise LeftOut("the systems met different rivals")
        return self._changes({(s,): [one.overall(s) for one in self.statistics] for s in self.systems})

    def pair_changes(self) -> Changes:
        for one in self.statistics:
            one.require_comparable()
        pairs = combinations(self.systems, 2)
        return self._changes({p: [one.compared(*p, one.raters) for one in self.statistics] for p in pairs})


def _verdict(statistics: TaskStatistics, first: str, second: str) -> str:
    ordered = (first, second) if (first, second) in statistics.pairs else (second, first)
    one = statistics.pairs[ordered]
    if not one.is_clear:
        return "untested" if one.p_holm is None else "no difference found"
    return f"{ordered[(one.estimate.value or 0) < statistics.no_difference]} ahead"


def _change_table(
    both: _Both, title: str, keys: list[Column], measure: Measure, changes: Changes, notes: list[str]
) -> Table:
    """Set each run's own estimate beside the change, with the observed figures where those differ."""
    differ = any_differ(measure, (one for runs, _ in changes.values() for one in runs))
    header = [*keys, *map(measure.column, RUNS), *measure.columns("change"), *TEST_COLUMNS]
    header += [
        Column(f"{run}_observed", heading=f"{run} observed", prints=measure.number, repeats_notes=not differ)
        for run in RUNS
    ]
    rows: list[list[Value]] = [
        [*key, *map(cell, runs), *test_cells(change), *(stored(one.observed) for one in runs)]
        for key, (runs, change) in changes.items()
    ]
    notes = notes + ["Each run's figure is the adjusted one of its own report."] * differ
    for of in both.results:
        notes += on_tests(of, [change for _, change in changes.values()])
    return Table(f"{both.results[0].title}: {title} in two runs", header, rows, list(dict.fromkeys(notes)))


def _tables(both: _Both, names: list[str]) -> Iterator[tuple[str, Table]]:
    first = both.first
    notes = [
        f"{run.capitalize()}: {name}. {' '.join([*of.notes, *of.statistics.cautions()])}"
        for run, name, of in zip(RUNS, names, both.results, strict=True)
    ]
    notes.append(
        f"A change is the second minus the first. The runs share {counted(both.shared_items, 'item')}."
    )
    if set(first.conditions) != set(both.second.conditions):
        notes.append("Their conditions differ, and that is part of any change.")
    own, changes = list(notes), Changes()
    with attempting("each system's change", own):
        changes = both.system_changes()
    title = f"the {first.measure.words}"
    yield "scores", _change_table(both, title, [Column("system")], first.measure, changes, own)
    own, changes, verdicts = list(notes), Changes(), []
    with attempting("each pair's change", own):
        changes = both.pair_changes()
        verdicts = [[_verdict(one, *pair) for one in both.statistics] for pair in changes]
        tested = [said for said in verdicts if "untested" not in said]
        same = sum(a == b for a, b in tested)
        own += [
            first.pair_note,
            f"The runs reach the same conclusion for {same:,} of {counted(len(tested), 'tested pair')}.",
        ]
    title = f"each pair's {first.pair_measure.words}"
    table = _change_table(both, title, PAIR_COLUMNS, first.pair_measure, changes, own)
    findings = [Column(f"{run}_finding", heading=f"{run} finding") for run in RUNS]
    rows = [[*row, *said] for row, said in zip(table.rows, verdicts, strict=True)]
    yield "pairs", replace(table, columns=[*table.columns, *findings], rows=rows)


def compare_runs(first: Run, second: Run) -> tuple[dict[str, Table], list[str]]:
    """Tables by name, such as ranking-scores, and what could not be compared."""
    found: dict[str, Table] = {}
    notes: list[str] = []
    runs = [{(of.statistics.kind, of.criterion): of for of in run.report.results} for run in (first, second)]
    for key, of in (runs[1] | runs[0]).items():
        with attempting(f"the comparison of “{of.title}”", notes):
            if not all(key in run for run in runs):
                raise LeftOut("only one run has it")
            for name, table in _tables(_Both((first, second), (of, runs[1][key])), [first.name, second.name]):
                simulated = first.report.simulated or second.report.simulated
                found[f"{first.report.file_name(of)}-{name}"] = as_simulated(table) if simulated else table
    if not found:
        raise InputError(" ".join([f"{first.name} and {second.name} can't be compared.", *notes]))
    return found, notes
