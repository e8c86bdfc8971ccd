"""Recomputing a bundle's tables from its judgements."""

import csv
import io
import math
from collections.abc import Iterator
from itertools import islice

from annotation.bundle.contents import Bundle, cell_in
from workspace.tables.table import Table
from workspace.tables.writing import write_csv

MOST_FAULTS = 20
LAST_DIGIT = 1.5e-4  # which another machine may round the other way


def table_path(name: str) -> str:
    return f"tables/{name}.csv"


def stored_tables(bundle: Bundle) -> list[str]:
    return [name for name in bundle.report().names if table_path(name) in bundle.files]


def faults_in(bundle: Bundle) -> list[str]:
    """None, if the judgements follow the seat plan and give every table. Reading checks the checksums."""
    return list(islice(_faults(bundle), MOST_FAULTS))


def _faults(bundle: Bundle) -> Iterator[str]:
    yield from _against_the_plan(bundle)
    report = bundle.report()
    known = {table_path(name): name for name in report.names}
    for name in (*report.kinds, "counts"):
        if table_path(name) not in bundle.files:
            yield f"{table_path(name)} is missing."
    for path in (path for path in bundle.files if path.startswith("tables/")):
        if path in known:
            yield from _differences(path, bundle.text(path).text, report.table(known[path]))
        else:
            yield f"{path} is no table of this study."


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


def _differences(path: str, stored: str, table: Table) -> Iterator[str]:
    """Columns that a later version has added are not asked of the bundle."""
    theirs, ours = (
        list(csv.reader(io.StringIO(text))) for text in (stored, write_csv(table).decode("utf-8-sig"))
    )
    if len(theirs) != len(ours) or {len(row) for row in theirs} != {len(theirs[0])}:
        yield f"{path} has {len(theirs) - 1:,} rows, and the judgements give {len(ours) - 1:,} whole ones."
        return
    for column in (column for column in theirs[0] if column not in ours[0]):
        yield f'{path}: the judgements give no column "{column}".'
    for number, (given, computed) in enumerate(zip(theirs[1:], ours[1:], strict=True), 1):
        right = dict(zip(ours[0], computed, strict=True))
        for column, value in zip(theirs[0], given, strict=True):
            if column in right and not _agree(value, right[column], column):
                yield (
                    f'{path}, row {number}, "{column}": it says "{value}", '
                    f'and the judgements give "{right[column]}".'
                )


def _agree(stored: str, computed: str, column: str) -> bool:
    tolerance = {"rel_tol": 1e-3} if column in ("p", "p_holm") else {"abs_tol": LAST_DIGIT}
    try:
        return stored == computed or math.isclose(float(stored), float(computed), **tolerance)
    except ValueError:
        return False
