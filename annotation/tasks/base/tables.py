"""A task's tables. What a design can't give is left out, and a note says why."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec

from annotation.analysis.notes import (
    NOT_GIVEN,
    attempting,
    not_compared,
    on_adjusting,
    on_intervals,
    on_tests,
)
from annotation.analysis.results import Result
from annotation.stats.comparisons import Tested
from annotation.stats.estimates import Estimate
from annotation.stats.measures import (
    DECIMALS,
    Measure,
    any_differ,
    cell,
    outwards,
    printed_p,
    stored,
    stored_p,
    with_ends,
)
from annotation.stats.reliability import FEWEST_SHARED
from annotation.tasks import TASK_KINDS
from annotation.tasks.base.statistics import ALPHA_OF_KRIPPENDORFF, Effect, Pair
from workspace.tables.table import Column, Estimated, Table, Value, columns

TEST_COLUMNS = [
    Column("p", prints=printed_p),
    Column("p_holm", heading="Holm's p", prints=printed_p),
    Column("significant"),
]
PAIR_COLUMNS = [Column("system_a", heading="a"), Column("system_b", heading="b")]
CORRELATION = Measure("correlation", "correlation", 2, "")


def table_of(
    of: Result, title: str, header: list[Column], rows: list[list[Value]], notes: list[str]
) -> Table:
    return Table(f"{of.title}: {title}", header, rows, [*of.notes, *notes], facts_of(of))


def facts_of(of: Result) -> dict[str, Value]:
    return of.facts | {"raters": of.statistics.raters}


def both_columns(measure: Measure, differ: bool, group: str = "") -> list[Column]:
    """Return columns for the observed and the adjusted figure. Print has one, unless the two `differ`."""
    observed, adjusted = measure.column(group=group), measure.named("adjusted").column(group=group)
    if differ:
        return [replace(observed, heading=measure.named("observed").words), adjusted]
    return [replace(observed, repeats_notes=True), replace(adjusted, heading=measure.words)]


def _interval_notes(of: Result) -> list[str]:
    if not of.tally.answers:
        return [f"{NOT_GIVEN}each answer's percentage, because the answers are not a few fixed ones."]
    tally, answer = of.tally, next(iter(of.tally.answers))
    cells = [(s, c) for s in tally.systems for c in tally.with_pooled if tally.n(s, c)]
    return on_intervals(of, [Estimate(0, *tally.intervals.get((s, c, answer), ())) for s, c in cells])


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
                low, high = map(stored, tally.intervals.get((system, condition, answer), (None, None)))
                row.append(
                    percent if low is None or high is None else Estimated.within(percent or 0, low, high)
                )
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
                    why = None if ends else of.statistics.too_few if share.n else "there are no judgements"
                    last = why, of.criterion, of.statistics.raters
                    rows.append([of.statistics.kind, system, condition, answer, *figures, *facts, *last])
    header = columns("task", "system", "condition", "answer", "count", "n", "percent", "ci_low", "ci_high")
    header += [Column(fact, repeats_notes=True) for fact in (*results[0].facts, "ci_note")]
    header.append(Column("criterion", repeats_notes=len({of.criterion for of in results}) == 1))
    header.append(Column("raters", repeats_notes=True))
    notes = [" ".join([f"{of.title}.", *of.notes, *_interval_notes(of)]) for of in results]
    return Table("Answers by task, system and condition", header, rows, notes)


def _scores_by_column(of: Result, notes: list[str]) -> dict[Column, dict[str, Estimate]]:
    """Compute each measure as observed and as adjusted, as far as it has both."""
    statistics, found = of.statistics, dict[Column, dict[str, Estimate]]()
    main, systems = statistics.measure, statistics.ordered
    observed = {main: lambda: {s: statistics.observed(s) for s in systems}} | statistics.further_measures()
    adjusted = {main: lambda: {s: statistics.overall(s) for s in systems}}
    adjusted |= statistics.further_adjusted_measures()
    differ = False
    for measure in observed | adjusted:
        plain, modelled = dict[str, Estimate](), dict[str, Estimate]()
        if measure in observed:
            with attempting(f"each system's {measure.words}", notes):
                plain = observed[measure]()
        own = measure.named("adjusted") if measure in observed else measure
        if measure in adjusted:
            with attempting(f"each system's {own.words}", notes):
                modelled = adjusted[measure]()
        if plain and modelled:
            differs = any_differ(measure, (replace(modelled[s], observed=plain[s].value) for s in modelled))
            found |= dict(zip(both_columns(measure, differs), (plain, modelled), strict=True))
            differ |= differs
        elif modelled:
            found[own.column()] = modelled
        elif plain:
            found[replace(measure.column(), heading="observed " * differ + measure.words)] = plain
    notes[:0] = [on_adjusting(of)] * differ
    return found


def scores(of: Result) -> Table:
    statistics, header = of.statistics, columns("system", "n")
    rows: list[list[Value]] = []
    notes: list[str] = []
    with attempting("the scores", notes):
        found, groups = _scores_by_column(of, notes), dict[str, str]()
        with attempting("the groups of systems", notes):
            groups = statistics.groups
            notes.insert(0, "Systems that share a letter can't be told apart.")
        header += [*found, Column("group", repeats_notes=not groups)]
        for system in statistics.ordered:
            figures = (cell(own.get(system, Estimate())) for own in found.values())
            rows.append([system, len(statistics.rows[system]), *figures, groups.get(system)])
        intervals = on_intervals(of, [one for own in found.values() for one in own.values()])
        notes[:0] = [" ".join(statistics.conventions()), *statistics.cautions(), *intervals]
    return table_of(of, "each system over all conditions", header, rows, notes)


def test_cells(one: Tested) -> list[Value]:
    verdict = None if one.p_holm is None else "yes" if one.is_clear else "no"
    return [*with_ends(one.estimate), stored_p(one.estimate.p), stored_p(one.p_holm), verdict]


def observed_beside(measure: Measure, tests: Iterable[Tested]) -> tuple[list[Column], bool]:
    """Return the columns of a test and of the observed figure, and whether any of those differs."""
    differ = any_differ(measure, (one.estimate for one in tests))
    value, *ends = measure.columns()
    plain = replace(measure.named("observed").columns()[0], repeats_notes=not differ)
    value = replace(value, heading="adjusted " * differ + value.heading)
    return [value, *ends, *TEST_COLUMNS, plain, Column("note", repeats_notes=True)], differ


def cells_with_observed(one: Tested) -> list[Value]:
    return [*test_cells(one), stored(one.estimate.observed), one.estimate.why or None]


def pairs(of: Result) -> Table:
    statistics, tests = of.statistics, dict[Pair, Tested]()
    notes: list[str] = []
    with attempting("the differences between systems", notes):
        tests = statistics.pairs
    header, differ = observed_beside(statistics.pair_measure, tests.values())
    if tests:
        notes += [statistics.pair_note, *[on_adjusting(of)] * differ, *statistics.cautions()]
        notes += [*not_compared(tests), *on_tests(of, list(tests.values()))]
    rows: list[list[Value]] = [[*pair, *cells_with_observed(one)] for pair, one in tests.items()]
    return table_of(of, "systems pair by pair", [*PAIR_COLUMNS, *header], rows, notes)


def effects(of: Result) -> Table:
    statistics, tests = of.statistics, dict[Effect, Tested]()
    notes: list[str] = []
    with attempting("the effects of length", notes):
        tests = statistics.effects
    header, differ = observed_beside(statistics.measure.gaps, tests.values())
    if tests:
        meaning = (
            f"Differences are in the {statistics.measure.words}. An interaction is the completion's effect "
            "after the longest prompt, minus that after the shortest. A design is within or between subjects."
        )
        notes += [meaning, *[on_adjusting(of)] * differ]
        notes += on_tests(of, list(tests.values()))
    rows: list[list[Value]] = [
        [e.system, e.name, e.lies, *cells_with_observed(one)] for e, one in tests.items()
    ]
    header = [*columns("system", "effect", "design"), *header]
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


def _merged_columns(tables: Sequence[Table]) -> dict[tuple[str, str], Column]:
    """Return all tables' columns, each table's in its own order. One is printed if any table prints it."""
    order: list[tuple[str, str]] = []
    found: dict[tuple[str, str], Column] = {}
    # A table that sets observed figures beside adjusted ones has the headings that tell them apart.
    for table in sorted(tables, key=lambda table: -sum(not column.repeats_notes for column in table.columns)):
        place = len(order)
        for column in reversed(table.columns):
            if (key := (column.group, column.label)) not in found:
                order.insert(place, key)
            if key not in found or found[key].repeats_notes:
                found[key] = column
            place = order.index(key)
    return {key: found[key] for key in order}


def stacked(results: Sequence[Result], part: Part) -> Table:
    """One task's table, with a column for the criterion if there are several."""
    tables = [part(of) for of in results]
    if len(tables) == 1:
        return tables[0]
    header = _merged_columns(tables)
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
