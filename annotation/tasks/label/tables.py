from typing import Any

import numpy as np

from annotation.analysis.estimates import share
from annotation.analysis.measures import cell, outwards
from annotation.analysis.results import Result
from annotation.analysis.tables import TEST_COLUMNS, on_intervals, on_tests, table_of, test_cells
from annotation.tasks.label.statistics import ACCURACY
from workspace.tables.table import Column, Table, Value, columns


def main(of: Result) -> Table:
    statistics: Any = of.statistics
    header = [*columns("who", "texts"), ACCURACY.column()]
    rows: list[list[Value]] = [["People", statistics.judgements.item.used, cell(statistics.people)]]
    if not statistics.models:
        return table_of(of, "accuracy", header, rows, on_intervals([statistics.people]))
    tested = [*ACCURACY.gaps.columns(), *TEST_COLUMNS]
    rows[0] += [None] * len(tested)
    rows += [
        [name, texts, cell(own), *test_cells(lead)] for name, (texts, own, lead) in statistics.models.items()
    ]
    notes = ["A difference is the model's accuracy minus people's, on the same texts."]
    notes += on_tests([lead for *_, lead in statistics.models.values()])
    return table_of(of, "people beside the models", [*header, *tested], rows, notes)


def confusion(of: Result) -> Table:
    statistics: Any = of.statistics
    judgements, classes = statistics.judgements, list(of.tally.answers)
    rows: list[list[Value]] = []
    estimates = []
    for code, name in enumerate(classes):
        own = statistics.truth == code
        chosen = judgements.answer.codes[own, None] == np.arange(len(classes))
        found = [one.scaled(100) for one in share(judgements.scored(chosen * 1.0, own))]
        estimates += found
        rows.append([name, int(own.sum()), *map(cell, found)])
    header = [
        *columns("true class", "n"),
        *(Column(name, "chosen", prints=ACCURACY.number, interval=outwards) for name in classes),
    ]
    return table_of(
        of, "the classes chosen, in percent of each true class", header, rows, on_intervals(estimates)
    )
