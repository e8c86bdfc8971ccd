"""Two runs of a study side by side. Their subjects are different people, and their items may be shared."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from annotation.analysis.comparisons import Tested, corrected
from annotation.analysis.estimates import Observations, contrast
from annotation.analysis.judgements import Factor
from annotation.analysis.measures import LeftOut, cell
from annotation.analysis.report import Report
from annotation.analysis.results import Result
from annotation.analysis.statistics import TaskStatistics
from annotation.analysis.tables import (
    PAIR_COLUMNS,
    TEST_COLUMNS,
    as_simulated,
    attempting,
    on_tests,
    test_cells,
)
from annotation.design.cells import Cell
from workspace.errors import InputError
from workspace.phrasing import counted
from workspace.tables.table import Column, Table, Value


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
        keys = [
            list(map(run.items.get, one.judgements.item.levels))
            for run, one in zip(runs, self.statistics, strict=True)
        ]
        self._items = np.split(Factor.of(keys[0] + keys[1]).codes, [len(keys[0])])
        self.shared_items = len(set(keys[0]) & set(keys[1]))

    def _joint(self, run: int, found: Observations) -> Observations:
        own, first = self.statistics[run], self.first
        if own.graded:  # magnitudes are scaled by each run's own extremes
            found = replace(
                found, scores=(own.scale[0] + found.scores * own.pair_span - first.scale[0]) / first.pair_span
            )
        return replace(found, subjects=2 * found.subjects + run, items=self._items[run][found.items])

    def system_changes(self) -> dict[str, Tested]:
        if self.first.side_by_side and set(self.first.systems) != set(self.second.systems):
            raise LeftOut("the systems met different rivals")
        worst, best = self.first.scale
        sides = {
            s: [self._joint(n, one.observed(s)) for n, one in enumerate(self.statistics)]
            for s in self.systems
        }
        return corrected(
            {system: contrast(own, [-1, 1])[0].scaled(best - worst) for system, own in sides.items()}
        )

    def pair_changes(self) -> dict[tuple[str, str], Tested]:
        found = {}
        for one in self.statistics:
            one.require_comparable()
        for pair in combinations(self.systems, 2):
            sides = [
                self._joint(n, side)
                for n, one in enumerate(self.statistics)
                for side in one.pair_sides(*pair)
            ]
            found[pair] = contrast(sides, [-1, 1] if len(sides) == 2 else [-1, 1, 1, -1])[0].scaled(
                self.first.pair_span
            )
        return corrected(found)


def _verdict(statistics: TaskStatistics, pair: tuple[str, str]) -> str:
    ordered = pair if pair in statistics.pairs else pair[::-1]
    one = statistics.pairs[ordered]
    if not one.is_clear:
        return "untested" if one.p_holm is None else "no difference found"
    return f"{ordered[(one.estimate.value or 0) < statistics.no_difference]} ahead"


def _tables(both: _Both, names: list[str]) -> Iterator[tuple[str, Table]]:
    first, title = both.first, both.results[0].title
    notes = [
        f"{run}: {name}. {' '.join(of.notes)}"
        for run, name, of in zip(("First", "Second"), names, both.results, strict=True)
    ]
    notes.append(
        f"A change is the second minus the first. The runs share {counted(both.shared_items, 'item')}."
    )
    if set(first.conditions) != set(both.second.conditions):
        notes.append("Their conditions differ, and that is part of any change.")
    rows: list[list[Value]] = []
    own = list(notes)
    with attempting("each system's change", own):
        changes = both.system_changes()
        rows = [
            [s, *(cell(one.overall(s)) for one in both.statistics), *test_cells(t)]
            for s, t in changes.items()
        ]
        own += on_tests(list(changes.values()))
    header = [
        Column("system"),
        *map(first.measure.column, ("first", "second")),
        *first.measure.columns("change"),
    ]
    yield (
        "scores",
        Table(f"{title}: the {first.measure.words} in two runs", [*header, *TEST_COLUMNS], rows, own),
    )
    rows, own = [], list(notes)
    with attempting("each pair's change", own):
        pairs = both.pair_changes()
        verdicts = {pair: [_verdict(one, pair) for one in both.statistics] for pair in pairs}
        rows = [
            [
                *pair,
                *(cell(one.directly(*pair)) for one in both.statistics),
                *test_cells(change),
                *verdicts[pair],
            ]
            for pair, change in pairs.items()
        ]
        tested = [said for said in verdicts.values() if "untested" not in said]
        same = sum(a == b for a, b in tested)
        own += [
            "Win rates are those of the pair's own meetings." if first.indirect else first.pair_note,
            *on_tests(list(pairs.values())),
        ]
        own.append(
            f"The runs reach the same conclusion for {same:,} of {counted(len(tested), 'tested pair')}."
        )
    measure = first.pair_measure
    header = [
        *PAIR_COLUMNS,
        *map(measure.column, ("first", "second")),
        *measure.columns("change"),
    ]
    header += [
        *TEST_COLUMNS,
        *(Column(f"{run}_finding", heading=f"{run} finding") for run in ("first", "second")),
    ]
    yield "pairs", Table(f"{title}: each pair's {measure.words} in two runs", header, rows, own)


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
