from annotation.analysis.notes import attempting, on_adjusting, on_intervals
from annotation.analysis.results import Result
from annotation.analysis.tables import both_columns, table_of
from annotation.stats.estimates import Estimate
from annotation.stats.measures import any_differ, cell
from workspace.tables.table import Column, Table, Value


def main(of: Result) -> Table:
    """Systems down, conditions across."""
    statistics, measure = of.statistics, of.statistics.measure
    cells = [(system, condition) for condition in of.tally.with_pooled for system in statistics.systems]
    observed, adjusted, notes = {key: statistics.observed(*key) for key in cells}, {}, list[str]()
    for key in cells:
        with attempting(f"some of the adjusted {measure.words}s", notes):
            adjusted[key] = statistics.overall(*key)
    differ = bool(notes) or any_differ(measure, adjusted.values())
    header = [Column("system")]
    rows: list[list[Value]] = [[system] for system in statistics.systems]
    for condition in of.tally.with_pooled:
        header += [*both_columns(measure, differ, condition), Column("n", condition)]
        for row, system in zip(rows, statistics.systems, strict=True):
            figures = (cell(own.get((system, condition), Estimate())) for own in (observed, adjusted))
            row += [*figures, len(statistics.rows_of(system, condition))]
    intervals = on_intervals(of, [*observed.values(), *adjusted.values()])
    notes = [*[on_adjusting(of)] * differ, *intervals, *dict.fromkeys(notes)]
    return table_of(of, f"each system's {measure.words}, by condition", header, rows, notes)
