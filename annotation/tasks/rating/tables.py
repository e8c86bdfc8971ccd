from annotation.analysis.measures import cell
from annotation.analysis.results import Result
from annotation.analysis.tables import on_intervals, table_of
from workspace.tables.table import Column, Table, Value


def main(of: Result) -> Table:
    """Systems down, conditions across."""
    statistics, conditions = of.statistics, of.tally.with_pooled
    header = [Column("system")]
    rows: list[list[Value]] = [[system] for system in statistics.systems]
    estimates = []
    for condition in conditions:
        header += [statistics.measure.column(group=condition), Column("n", condition)]
        for row, system in zip(rows, statistics.systems, strict=True):
            estimates.append(statistics.overall(system, condition))
            row += [cell(estimates[-1]), len(statistics.observed(system, condition))]
    return table_of(
        of, f"each system's {statistics.measure.words}, by condition", header, rows, on_intervals(estimates)
    )
