"""Recomputing a bundle's tables from its judgements."""

import csv
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from annotation.bundle.archive import STATISTICS
from annotation.bundle.contents import Bundle, cell_in
from workspace.core.phrasing import counted
from workspace.tables.formats import write_csv
from workspace.tables.table import Table

MOST_FAULTS = 20
LAST_DIGIT = 1.5e-4  # which another machine may round the other way
# Besides intervals and tests: the columns that are no longer estimated as in the first release, by a table's
# name or its last part. An empty name stands for the number of rows.
CORRECTED = {
    "scores": ("group", "d_prime"),
    "pairs": ("win_rate", "difference"),
    "effects": ("difference", ""),
    "label": ("difference",),
    "pairwise-reliability": ("value", "statistic", "description", ""),
    "pairwise-agreement": ("shared_texts", "correlation"),
}
CORRECTIONS = (
    "An earlier release made this bundle, and its statistics have been corrected since. "
    "That is no fault of the bundle, but report the new figures."
)


def table_path(name: str) -> str:
    return f"tables/{name}.csv"


def stored_tables(bundle: Bundle) -> list[str]:
    return [name for name in bundle.report().names if table_path(name) in bundle.files]


@dataclass(frozen=True)
class Verdict:
    """What recomputing a bundle found. Reading it has checked the checksums."""

    faults: list[str]  # none, if the judgements follow the seat plan and give every table
    corrections: list[str]  # statistics that an earlier release estimated in another way


class Difference(NamedTuple):
    column: str  # empty if the rows themselves differ
    said: str


def verify(bundle: Bundle) -> Verdict:
    faults, corrections = list(islice(_against_the_plan(bundle), MOST_FAULTS)), []
    report, is_earlier = bundle.report(), bundle.manifest.statistics < STATISTICS
    known = {table_path(name): name for name in report.names}
    required = (table_path(name) for name in (*report.kinds, "counts"))
    faults += [f"{path} is missing." for path in required if path not in bundle.files]
    for path in (path for path in bundle.files if path.startswith("tables/")):
        if path not in known:
            faults.append(f"{path} is no table of this study.")
            continue
        name, corrected = known[path], list[str]()
        any_order = is_earlier and name.endswith("-scores")
        for one in _differences(path, bundle.text(path).text, report.table(name), any_order=any_order):
            (corrected if is_earlier and _was_corrected(name, one.column) else faults).append(one.said)
        if corrected:
            more = f" {counted(len(corrected) - 1, 'further cell')} of it changed." * (len(corrected) > 1)
            corrections.append(corrected[0] + more)
    return Verdict(faults[:MOST_FAULTS], corrections)


def _was_corrected(table: str, column: str) -> bool:
    """Say whether the first release estimated this otherwise. Counts and plain means never change."""
    part = table.partition("-")[2]
    return (
        column.rpartition(" ")[2] in ("ci_low", "ci_high")
        or column in ("p", "p_holm", "significant", "ci_note")
        or column in CORRECTED.get(part, ()) + CORRECTED.get(table, ())
    )


def _against_the_plan(bundle: Bundle) -> Iterator[str]:
    plan = {
        (r.cells["seat"], r.cells["trial"], r.cells["position"]): cell_in(r) for r in bundle.rows("seats.csv")
    }
    seen: set[tuple[str, ...]] = set()
    trials: dict[str, set[str]] = {subject: set() for subject in bundle.subjects}
    for row in bundle.judgements:
        place = tuple(row.cells[column] for column in ("subject", "trial", "position", "criterion"))
        subject, trial, position, _ = place
        if place in seen or plan.get((bundle.subjects[subject]["seat"], trial, position)) != cell_in(row):
            yield (
                f"judgements.csv, line {row.line}: this is a repeat, "
                "or not the text that the seat plan has there."
            )
        seen.add(place)
        trials[subject].add(trial)
    for subject, own in trials.items():
        if (stated := bundle.subjects[subject]["answered"]) != str(len(own)):
            yield f"{subject} answered {stated} trials, and judgements.csv has {len(own)}."


def _differences(path: str, stored: str, table: Table, *, any_order: bool) -> Iterator[Difference]:
    """Columns that a later version has added are not asked of the bundle."""
    (header, *theirs), (our_header, *ours) = (
        list(csv.reader(io.StringIO(text))) or [[]] for text in (stored, write_csv(table).decode("utf-8-sig"))
    )
    if any(len(row) != len(header) for row in theirs):
        yield Difference("header", f"{path} has rows that are not as long as its header.")
        return
    if len(theirs) != len(ours):
        yield Difference("", f"{path} has {len(theirs):,} rows, and the judgements give {len(ours):,}.")
        return
    for column in (column for column in header if column not in our_header):
        yield Difference(column, f'{path}: the judgements give no column "{column}".')
    given = list(enumerate((dict(zip(header, row, strict=True)) for row in theirs), 1))
    computed = [dict(zip(our_header, row, strict=True)) for row in ours]
    if any_order:  # the systems stand in the order of their estimates
        given.sort(key=lambda entry: _whose(entry[1]))
        computed.sort(key=_whose)
    for (number, row), right in zip(given, computed, strict=True):
        for column, value in row.items():
            if column in right and not _agree(value, right[column], column):
                said = f'it says "{value}", and the judgements give "{right[column]}"'
                yield Difference(column, f'{path}, row {number}, "{column}": {said}.')


def _whose(row: dict[str, str]) -> tuple[str, str]:
    return row.get("criterion", ""), row.get("system", "")


def _agree(stored: str, computed: str, column: str) -> bool:
    tolerance = {"rel_tol": 1e-3} if column in ("p", "p_holm") else {"abs_tol": LAST_DIGIT}
    try:
        return stored == computed or math.isclose(float(stored), float(computed), **tolerance)
    except ValueError:
        return False
