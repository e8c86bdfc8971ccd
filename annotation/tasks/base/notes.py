"""The notes under tables: what intervals allow for, and why something is missing."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from annotation.analysis.results import Result
from annotation.stats.comparisons import Tested
from annotation.stats.estimates import Estimate
from annotation.stats.measures import LeftOut
from annotation.stats.raters import FIXED
from annotation.tasks.base.statistics import Pair, TaskStatistics
from workspace.core.phrasing import counted, joined, listed

NOT_GIVEN = "Not given: "
WIDENED = (
    "Some are widened, as lenient subjects or easy items seem to have gone to some systems more than to "
    "others: they also hold what comparing within the same subjects and items gives."
)


@contextmanager
def attempting(what: str, notes: list[str]) -> Iterator[None]:
    try:
        yield
    except LeftOut as reason:
        notes.append(f"{NOT_GIVEN}{what}, because {reason}.")


def whom(statistics: TaskStatistics) -> str:
    """Name the raters that results with fixed raters speak of."""
    raters = statistics.judgements.subject.used
    return "this one rater" if raters == 1 else f"these {counted(raters, 'rater')}"


def on_intervals(of: Result, estimates: Sequence[Estimate]) -> list[str]:
    """Say what the intervals allow for, and why any are missing."""
    said = "Intervals are 95%, and allow for subjects and items."
    if of.statistics.raters == FIXED:
        said = f"Intervals are 95%, and are over items: they hold for {whom(of.statistics)} only."
    said += f" {WIDENED}" * any(one.is_widened for one in estimates)
    lacking = (one for one in estimates if one.low is None and (one.value is not None or one.why))
    reasons = dict.fromkeys(one.why or of.statistics.too_few for one in lacking)
    return [" ".join([said, *(f"Some have none, as {reason}." for reason in reasons)])] if estimates else []


def on_adjusting(of: Result) -> str:
    return (
        "Observed figures are plain means. Adjusted ones are estimates from a mixed model, which allows for "
        f"{of.statistics.adjusts_for}. Comparisons rest on those."
    )


def on_tests(of: Result, tests: Sequence[Tested]) -> list[str]:
    made = sum(one.p_holm is not None for one in tests)
    holm = [f"Holm's p corrects for these {made:,} tests; the intervals don't."] if made > 1 else []
    return [*on_intervals(of, [one.estimate for one in tests]), *holm]


def not_compared(tests: Mapping[Pair, Tested]) -> list[str]:
    """Name the pairs that have no test, in a sentence for each reason."""
    by_reason: dict[str, list[str]] = {}
    for pair, one in tests.items():
        if one.p_holm is None:
            by_reason.setdefault(one.estimate.why, []).append(joined(pair))
    return [
        f"{own[0]} are not compared, as {reason}."
        if len(own) == 1
        else f"{counted(len(own), 'pair')} of systems are not compared, as {reason}: {listed(own, 6)}."
        for reason, own in by_reason.items()
    ]
