from typing import Any

import numpy as np

from annotation.analysis.notes import NOT_GIVEN, on_adjusting, on_intervals, on_tests
from annotation.analysis.results import Result
from annotation.analysis.tables import both_columns, cells_with_observed, observed_beside, table_of
from annotation.stats.measures import any_differ, cell, outwards
from annotation.tasks.label.statistics import ACCURACY
from workspace.tables.table import Column, Table, Value, columns


def main(of: Result) -> Table:
    statistics: Any = of.statistics
    everyone = [("People", statistics.people), *((name, own) for name, (own, _) in statistics.models.items())]
    leads, adjusted = [lead for _, lead in statistics.models.values()], [own.adjusted for _, own in everyone]
    failures = [
        f"{NOT_GIVEN}the adjusted accuracy, because {one.why}."
        for one in adjusted
        if one.why and one.value is None
    ]
    differ = bool(failures) or any_differ(ACCURACY, adjusted)
    header = [*columns("who", "texts"), *both_columns(ACCURACY, differ)]
    rows: list[list[Value]] = [
        [who, own.texts, cell(own.observed), cell(own.adjusted)] for who, own in everyone
    ]
    notes = [*[on_adjusting(of)] * differ, *failures]
    if not leads:
        return table_of(of, "accuracy", header, rows, [*notes, *on_intervals(of, adjusted)])
    tested, _ = observed_beside(ACCURACY.gaps, leads)
    rows[0] += [None] * len(tested)
    for row, lead in zip(rows[1:], leads, strict=True):
        row += cells_with_observed(lead)
    notes += ["A difference is the model's accuracy minus people's, on the same texts.", *on_tests(of, leads)]
    return table_of(of, "people beside the models", [*header, *tested], rows, notes)


def confusion(of: Result) -> Table:
    statistics: Any = of.statistics
    judgements, classes = statistics.judgements, list(of.tally.answers)
    rows: list[list[Value]] = []
    estimates = []
    for code, name in enumerate(classes):
        own = statistics.truth == code
        chosen = judgements.answer.codes[own, None] == np.arange(len(classes))
        found = [one.scaled(100) for one in statistics.shares(chosen * 1.0, own)]
        estimates += found
        rows.append([name, int(own.sum()), *map(cell, found)])
    header = [
        *columns("true class", "n"),
        *(Column(name, "chosen", prints=ACCURACY.number, interval=outwards) for name in classes),
    ]
    return table_of(
        of, "the classes chosen, in percent of each true class", header, rows, on_intervals(of, estimates)
    )
