"""A task's results in plain words."""

from collections.abc import Iterator
from contextlib import suppress

from annotation.analysis.notes import not_compared, whom
from annotation.analysis.results import Result
from annotation.stats.comparisons import Tested
from annotation.stats.estimates import ALPHA
from annotation.stats.measures import LeftOut, any_differ, said_p
from annotation.stats.raters import FIXED
from annotation.tasks.base.statistics import ALPHA_OF_KRIPPENDORFF, Pair, TaskStatistics
from workspace.core.phrasing import counted, joined

MOST_NAMED = 6  # systems, pairs or effects. The tables have the rest.
CROWD = 20  # subjects. With more, a second test for these raters would be little but a second chance.
FEW = 5  # subjects or items, with which a test has very few degrees of freedom


def summarise(of: Result) -> str:
    statistics, judgements = of.statistics, of.statistics.judgements
    if not len(judgements):
        return f"{of.title}: no judgement counts yet."
    sentences = [
        f"{of.title}: {counted(judgements.subject.used, 'subject')} gave "
        f"{statistics.amount} for {counted(judgements.item.used, 'item')}.",
    ]
    kind = type(statistics)
    for part in (
        _scope,
        _standing,
        kind.highlights,
        _pairs,
        _these_raters,
        kind.cautions,
        _effects,
        _reliability,
    ):
        with suppress(LeftOut):  # the tables give the reason
            sentences += part(statistics)
    return " ".join(filter(None, sentences))


def _scope(statistics: TaskStatistics) -> Iterator[str]:
    if statistics.raters == FIXED:
        yield (
            f"Intervals and tests are over items: they hold for {whom(statistics)} on other such items, "
            "and not for raters in general."
        )


def _standing(statistics: TaskStatistics) -> Iterator[str]:
    systems, measure = statistics.ordered, statistics.measure
    try:
        found = [statistics.overall(system) for system in systems[:MOST_NAMED]]
        lead = f"Adjusted for {statistics.adjusts_for}, the" if any_differ(measure, found) else "The"
    except LeftOut:  # the cautions say why
        found, lead = [statistics.observed(system) for system in systems[:MOST_NAMED]], "The observed"
    said = [
        measure.said(one) + (f" for {system}" if len(statistics.systems) > 1 else "")
        for system, one in zip(systems, found, strict=False)
        if one.value is not None
    ]
    more = f"; {counted(len(systems) - MOST_NAMED, 'other')} follow" if len(systems) > MOST_NAMED else ""
    if said:
        yield f"{lead} {measure.words} was {joined(said)}{more}."


def _say_p(tests: dict[Pair, Tested], pair: Pair) -> str:
    several = sum(one.p_holm is not None for one in tests.values()) > 1
    return "Holm's " * several + said_p(tests[pair].p_holm or 0)


def _say_difference(statistics: TaskStatistics, tests: dict[Pair, Tested], pair: Pair) -> str:
    """Word a clear difference with the better system first."""
    (first, second), found = pair, tests[pair].estimate
    if (found.value or 0) < statistics.no_difference:
        first, second, found = second, first, found.scaled(-1, 2 * statistics.no_difference)
    said = statistics.say_pair(first, second, found, _say_p(tests, pair))
    return f"By the model's estimate, {said}" if statistics.pair_measure.differs(found) else said


def _pairs(statistics: TaskStatistics) -> Iterator[str]:
    tests = {pair: one for pair, one in statistics.pairs.items() if one.p_holm is not None}
    clear = sum(one.is_clear for one in tests.values())
    clear_for_these = _clear_only_for_these_raters(statistics)
    if len(tests) > MOST_NAMED:
        yield f"Of {counted(len(tests), 'tested pair')} of systems, {clear:,} differ after Holm's correction."
    for pair, one in tests.items() if len(tests) <= MOST_NAMED else []:
        if one.is_clear:
            yield _say_difference(statistics, tests, pair)
        else:
            scope = " for raters in general" if pair in clear_for_these else ""
            yield f"{joined(pair)} can't be told apart{scope} ({_say_p(tests, pair)})."
    if clear < len(tests):
        yield "That no difference was found doesn't show that there is none."
        samples = {"subject": statistics.judgements.subject.used, "item": statistics.judgements.item.used}
        for noun, size in samples.items():
            if size <= FEW and (noun, statistics.raters) != ("subject", FIXED):
                yield f"With only {counted(size, noun)}, even a large gap may not be enough."
    yield from not_compared(statistics.pairs)


def _clear_only_for_these_raters(statistics: TaskStatistics) -> list[Pair]:
    unclear = [pair for pair, one in statistics.pairs.items() if not one.is_clear]
    if statistics.raters == FIXED or not unclear or statistics.judgements.subject.used > CROWD:
        return []
    return [pair for pair in unclear if statistics.pairs_for_these_raters[pair].is_clear]


def _these_raters(statistics: TaskStatistics) -> Iterator[str]:
    """Say where the raters themselves are clear, though they are too few to speak for others."""
    if not (pairs := _clear_only_for_these_raters(statistics)):
        return
    tests, who = statistics.pairs_for_these_raters, whom(statistics).capitalize()
    if len(pairs) > MOST_NAMED:
        yield f"{who} themselves clearly tell {counted(len(pairs), 'further pair')} apart."
    else:
        yield f"{who} themselves do show a clear difference."
        yield from (_say_difference(statistics, tests, pair) for pair in pairs)
    yield "That holds for them on other such items, and not for raters in general (--raters fixed)."


def _effects(statistics: TaskStatistics) -> Iterator[str]:
    tests, gaps = statistics.effects, statistics.measure.gaps
    clear = [
        f"for {effect.system}, {effect.name} is "
        + gaps.said(one.estimate, f"Holm's {said_p(one.p_holm or 0)}")
        for effect, one in tests.items()
        if one.is_clear
    ]
    made = counted(sum(one.p_holm is not None for one in tests.values()), "test")
    named = f": {'; '.join(clear)}" if 0 < len(clear) <= MOST_NAMED else ""
    yield f"Of {made} of prompt and completion length, {len(clear) or 'none'} found an effect{named}."


def _reliability(statistics: TaskStatistics) -> Iterator[str]:
    for measure, compute in statistics.reliability().items():
        with suppress(LeftOut):
            found = compute()
            if measure is ALPHA_OF_KRIPPENDORFF:
                yield (
                    f"Subjects' agreement, as {measure.words}, "
                    f"was {measure.number(found.value or 0)} (0 is chance, 1 is perfect)."
                )
            elif found.p is not None and found.p < ALPHA:
                yield f"There was a {measure.words} of {measure.said(found, said_p(found.p))}."
