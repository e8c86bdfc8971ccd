"""A task's tables. What a design can't give is left out, and a note says why."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec

from annotation.analysis.comparisons import Tested
from annotation.analysis.estimates import Estimate
from annotation.analysis.measures import (
    DECIMALS,
    LeftOut,
    Measure,
    cell,
    outwards,
    printed_p,
    stored,
    stored_p,
    with_ends,
)
from annotation.analysis.reliability import FEWEST_SHARED
from annotation.analysis.results import Result
from annotation.analysis.statistics import ALPHA_OF_KRIPPENDORFF, TOO_FEW
from annotation.tasks import TASK_KINDS
from workspace.phrasing import rounded
from workspace.tables.table import Column, Estimated, Table, Value, columns

NOT_GIVEN = "Not given: "
INTERVALS = "Intervals are 95%, and allow for subjects and items."
NO_INTERVAL = f"Some have none, as {TOO_FEW}."
TEST_COLUMNS = [
    Column("p", prints=printed_p),
    Column("p_holm", heading="Holm's p", prints=printed_p),
    Column("significant"),
]
PAIR_COLUMNS = [Column("system_a", heading="a"), Column("system_b", heading="b")]
CORRELATION = Measure("correlation", "correlation", 2, "")


@contextmanager
def attempting(what: str, notes: list[str]) -> Iterator[None]:
    try:
        yield
    except LeftOut as reason:
        notes.append(f"{NOT_GIVEN}{what}, because {reason}.")


def table_of(
    of: Result, title: str, header: list[Column], rows: list[list[Value]], notes: list[str]
) -> Table:
    return Table(f"{of.title}: {title}", header, rows, [*of.notes, *notes], of.facts)


def on_intervals(estimates: Sequence[Estimate]) -> list[str]:
    lacking = any(one.value is not None and one.low is None for one in estimates)
    return [f"{INTERVALS} {NO_INTERVAL}" if lacking else INTERVALS] if estimates else []


def _interval_notes(of: Result) -> list[str]:
    if not of.tally.answers:
        return [f"{NOT_GIVEN}each answer's percentage, because the answers are not a few fixed ones."]
    tally, answer = of.tally, next(iter(of.tally.answers))
    cells = [(s, c) for s in tally.systems for c in tally.with_pooled if tally.n(s, c)]
    return on_intervals([Estimate(0, *tally.intervals.get((s, c, answer), ())) for s, c in cells])


def percentages(of: Result) -> Table:
    """Systems down, condition by answer across."""
    tally = of.tally
    header = [Column("system")]
    rows: list[list[Value]] = [[system] for system in tally.systems if tally.answers]
    for condition in tally.conditions if tally.answers else []:
        header += [Column(label, condition, interval=outwards) for label in tally.answers.values()]
        header.append(Column("n", condition))
        for row, system in zip(rows, tally.systems, strict=True):
            for answer in tally.answers:
                percent = tally.share(system, condition, answer).percent(1)
                ends = [
                    rounded(end, DECIMALS) for end in tally.intervals.get((system, condition, answer), ())
                ]
                row.append(Estimated.within(percent or 0, *ends) if ends else percent)
            row.append(tally.n(system, condition))
    return table_of(
        of, "percentage of each system's n judgements, by condition", header, rows, _interval_notes(of)
    )


def counts(results: Sequence[Result]) -> Table:
    rows: list[list[Value]] = []
    for of in results:
        tally, facts = of.tally, of.facts.values()
        for system in tally.systems:
            for condition in tally.with_pooled:
                for answer in tally.answers:
                    share, ends = (
                        tally.share(system, condition, answer),
                        tally.intervals.get((system, condition, answer)),
                    )
                    figures = [
                        share.count,
                        share.n,
                        share.percent(DECIMALS),
                        *map(stored, ends or (None, None)),
                    ]
                    why = None if ends else TOO_FEW if share.n else "there are no judgements"
                    rows.append(
                        [of.statistics.kind, system, condition, answer, *figures, *facts, why, of.criterion]
                    )
    header = columns("task", "system", "condition", "answer", "count", "n", "percent", "ci_low", "ci_high")
    header += [Column(fact, repeats_notes=True) for fact in (*results[0].facts, "ci_note")]
    header.append(Column("criterion", repeats_notes=len({of.criterion for of in results}) == 1))
    notes = [" ".join([f"{of.title}.", *of.notes, *_interval_notes(of)]) for of in results]
    return Table("Answers by task, system and condition", header, rows, notes)


def scores(of: Result) -> Table:
    statistics, header = of.statistics, columns("system", "n")
    rows: list[list[Value]] = []
    notes: list[str] = []
    with attempting("the scores", notes):
        systems = statistics.ordered
        estimates: list[Estimate] = []
        rows = [[system, len(statistics.rows[system])] for system in systems]
        main = {statistics.measure: lambda: {system: statistics.overall(system) for system in systems}}
        for measure, compute in (main | statistics.further_measures()).items():
            with attempting(f"each system's {measure.words}", notes):
                found = compute()
                header.append(measure.column())
                estimates += found.values()
                rows = [[*row, cell(found.get(s, Estimate()))] for row, s in zip(rows, systems, strict=True)]
        with attempting("the groups of systems", notes):
            rows = [[*row, statistics.groups[system]] for row, system in zip(rows, systems, strict=True)]
            header.append(Column("group"))
            notes.insert(0, "Systems that share a letter can't be told apart.")
        notes[:0] = [" ".join(statistics.conventions()), *statistics.cautions(), *on_intervals(estimates)]
    return table_of(of, "each system over all conditions", header, rows, notes)


def test_cells(one: Tested) -> list[Value]:
    verdict = None if one.p_holm is None else "yes" if one.is_clear else "no"
    return [*with_ends(one.estimate), stored_p(one.estimate.p), stored_p(one.p_holm), verdict]


def on_tests(tests: Sequence[Tested]) -> list[str]:
    made = sum(one.p_holm is not None for one in tests)
    holm = [f"Holm's p corrects for these {made:,} tests; the intervals don't."] if made > 1 else []
    return [*on_intervals([one.estimate for one in tests]), *holm]


def pairs(of: Result) -> Table:
    statistics = of.statistics
    notes: list[str] = []
    rows: list[list[Value]] = []
    with attempting("the differences between systems", notes):
        rows = [[*pair, *test_cells(one)] for pair, one in statistics.pairs.items()]
        notes += [statistics.pair_note, *statistics.cautions(), *on_tests(list(statistics.pairs.values()))]
    header = [*PAIR_COLUMNS, *statistics.pair_measure.columns(), *TEST_COLUMNS]
    return table_of(of, "systems pair by pair", header, rows, notes)


def effects(of: Result) -> Table:
    statistics = of.statistics
    notes: list[str] = []
    rows: list[list[Value]] = []
    with attempting("the effects of length", notes):
        rows = [[e.system, e.name, e.lies, *test_cells(one)] for e, one in statistics.effects.items()]
        meaning = (
            f"Differences are in the {statistics.measure.words}. An interaction is the completion's effect "
            "after the longest prompt, minus that after the shortest. A design is within or between subjects."
        )
        notes += [meaning, *on_tests(list(statistics.effects.values()))]
    header = [*columns("system", "effect", "design"), *statistics.measure.gaps.columns(), *TEST_COLUMNS]
    return table_of(of, "effects of prompt and completion length", header, rows, notes)


def reliability(of: Result) -> Table:
    rows: list[list[Value]] = []
    notes: list[str] = []
    meanings = []
    for measure, compute in of.statistics.reliability().items():
        with attempting(measure.words, notes):
            found = compute()
            rows.append([measure.name, measure.words, *with_ends(found), stored_p(found.p)])
            is_alpha = measure is ALPHA_OF_KRIPPENDORFF
            meanings.append(f"{measure.words} is {of.statistics.level}." if is_alpha else measure.note)
    header = [
        Column("statistic", repeats_notes=True),
        Column("description", heading="statistic"),
        *CORRELATION.columns("value"),
        TEST_COLUMNS[0],
    ]
    if rows:
        notes.insert(0, " ".join(filter(None, meanings)))
    return table_of(of, "reliability", header, rows, notes)


def agreement(of: Result) -> Table:
    rows: list[list[Value]] = []
    notes: list[str] = []
    with attempting("each subject's agreement with the rest", notes):
        rows = [[subject, shared, stored(r)] for subject, (shared, r) in of.statistics.agreement.items()]
        notes.append(
            "Pearson's correlation of a subject's answers with the others' mean answer to the same texts. "
            f"It needs {FEWEST_SHARED} shared texts, and answers that vary."
        )
    header = [
        Column("subject"),
        Column("shared_texts", heading="shared texts"),
        Column(CORRELATION.name, prints=CORRELATION.number),
    ]
    return table_of(of, "each subject's agreement with the rest", header, rows, notes)


Part = Callable[[Result], Table]
USUAL: dict[str, Part] = {
    "main": percentages,
    **{part.__name__: part for part in (percentages, scores, pairs, effects, reliability, agreement)},
}


def parts_of(kind: str) -> dict[str, Part]:
    """By the tables' names. A kind's own tables.py adds parts, or replaces the usual ones."""
    module = f"annotation.tasks.{kind}.tables"
    own = vars(import_module(module)) if find_spec(module) else {}
    names = dict(zip(tables_of_task(kind), ("main", *TASK_KINDS[kind].parts), strict=True))
    return {name: own.get(part) or USUAL[part] for name, part in names.items()}


def tables_of_task(kind: str) -> list[str]:
    return [kind, *(f"{kind}-{part}" for part in TASK_KINDS[kind].parts)]


def stacked(results: Sequence[Result], part: Part) -> Table:
    """One task's table, with a column for the criterion if there are several."""
    tables = [part(of) for of in results]
    if len(tables) == 1:
        return tables[0]
    header = {(c.group, c.label): c for table in tables for c in table.columns}
    rows: list[list[Value]] = []
    for of, table in zip(results, tables, strict=True):
        keys = [(column.group, column.label) for column in table.columns]
        own = (dict(zip(keys, row, strict=True)) for row in table.rows)
        rows += [[of.criterion, *map(cells.get, header), *table.facts.values()] for cells in own]
    facts = [Column(fact, repeats_notes=True) for fact in tables[0].facts]
    notes = [" ".join([f"{of.title}.", *table.notes]) for of, table in zip(results, tables, strict=True)]
    title = results[0].statistics.rules.title + tables[0].title.removeprefix(results[0].title)
    return Table(title, [Column("criterion"), *header.values(), *facts], rows, notes)


SIMULATED = "These subjects are simulated: their answers are invented, and say nothing about the texts."


def as_simulated(table: Table) -> Table:
    notes, facts = [SIMULATED, *table.notes], table.facts | {"simulated": "yes"}
    return replace(table, title=f"SIMULATED. {table.title}", notes=notes, facts=facts)
