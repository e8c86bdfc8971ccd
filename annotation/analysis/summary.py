"""A task's results in plain words."""

from collections.abc import Iterator
from contextlib import suppress

from annotation.analysis.estimates import ALPHA
from annotation.analysis.measures import LeftOut, said_p
from annotation.analysis.results import Result
from annotation.analysis.statistics import ALPHA_OF_KRIPPENDORFF, TOO_FEW, TaskStatistics
from workspace.phrasing import counted, joined

MOST_NAMED = 6  # systems, pairs or effects. The tables have the rest.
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
    for part in (_standing, kind.highlights, _pairs, kind.cautions, _effects, _reliability):
        with suppress(LeftOut):  # the tables give the reason
            sentences += part(statistics)
    return " ".join(filter(None, sentences))


def _standing(statistics: TaskStatistics) -> Iterator[str]:
    systems, measure = statistics.ordered, statistics.measure
    said = [
        measure.said(statistics.overall(system)) + (f" for {system}" if len(statistics.systems) > 1 else "")
        for system in systems[:MOST_NAMED]
    ]
    more = f"; {counted(len(systems) - MOST_NAMED, 'other')} follow" if len(systems) > MOST_NAMED else ""
    yield f"The {measure.words} was {joined(said)}{more}."


def _pairs(statistics: TaskStatistics) -> Iterator[str]:
    pairs = {pair: one for pair, one in statistics.pairs.items() if one.p_holm is not None}
    if not pairs:
        yield f"The systems can't be compared, as {TOO_FEW}."
        return
    clear = sum(one.is_clear for one in pairs.values())
    if len(pairs) > MOST_NAMED:
        yield f"Of {counted(len(pairs), 'pair')} of systems, {clear:,} differ after Holm's correction."
    for (first, second), one in pairs.items() if len(pairs) <= MOST_NAMED else []:
        p, found = ("Holm's " if len(pairs) > 1 else "") + said_p(one.p_holm or 0), one.estimate
        if not one.is_clear:
            yield f"{first} and {second} can't be told apart ({p})."
        elif (found.value or 0) > statistics.no_difference:
            yield statistics.say_pair(first, second, found, p)
        else:
            yield statistics.say_pair(second, first, found.scaled(-1, 2 * statistics.no_difference), p)
    if clear < len(pairs):
        yield "That no difference was found doesn't show that there is none."
        for factor, noun in (
            (statistics.judgements.subject, "subject"),
            (statistics.judgements.item, "item"),
        ):
            if factor.used <= FEW:
                yield f"With only {counted(factor.used, noun)}, even a large gap may not be enough."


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
