"""This module words the notes under tables: what intervals allow for, and why something is missing."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from annotation.stats.comparisons import CorrectedTest
from annotation.stats.estimates import Estimate, LeftOut
from annotation.stats.raters import FIXED
from annotation.tasks.base.statistics import Pair, TaskStatistics
from workspace.core.phrasing import counted, joined, listed

NOT_GIVEN = "Not given: "
WIDENED = (
    "Some are widened, as lenient subjects or easy items seem to have gone to some systems more than to "
    "others: they also hold what comparing within the same subjects and items gives."
)


@contextmanager
def noting_left_out(what: str, notes: list[str]) -> Iterator[None]:
    """Run a block. If the data can't give its statistic, add the reason to `notes` and go on."""
    try:
        yield
    except LeftOut as reason:
        notes.append(f"{NOT_GIVEN}{what}, because {reason}.")


def describe_raters(statistics: TaskStatistics) -> str:
    """Name the raters that results with fixed raters speak of, as in "these 3 raters"."""
    raters = statistics.judgements.subject.used
    return "this one rater" if raters == 1 else f"these {counted(raters, 'rater')}"


def interval_notes(statistics: TaskStatistics, estimates: Sequence[Estimate]) -> list[str]:
    """Say what the intervals allow for, and why any are missing."""
    note = "Intervals are 95%, and allow for subjects and items."
    if statistics.raters == FIXED:
        note = f"Intervals are 95%, and are over items: they hold for {describe_raters(statistics)} only."
    note += f" {WIDENED}" * any(estimate.is_widened for estimate in estimates)
    lacking = (
        estimate
        for estimate in estimates
        if estimate.low is None and (estimate.value is not None or estimate.why)
    )
    reasons = dict.fromkeys(estimate.why or statistics.too_few for estimate in lacking)
    return [" ".join([note, *(f"Some have none, as {reason}." for reason in reasons)])] if estimates else []


def adjustment_note(statistics: TaskStatistics) -> str:
    """Explain how adjusted figures differ from observed ones."""
    return (
        "Observed figures are plain means. Adjusted ones are estimates from a mixed model, which allows for "
        f"{statistics.adjusts_for}. Comparisons rest on those."
    )


def comparison_notes(statistics: TaskStatistics, tests: Sequence[CorrectedTest]) -> list[str]:
    """Say what the tests' intervals allow for, and how many tests Holm's correction covers."""
    made = sum(test.p_holm is not None for test in tests)
    holm = [f"Holm's p corrects for these {made:,} tests; the intervals don't."] if made > 1 else []
    return [*interval_notes(statistics, [test.estimate for test in tests]), *holm]


def untested_pair_notes(tests: Mapping[Pair, CorrectedTest]) -> list[str]:
    """Name the pairs that have no test, in a sentence for each reason."""
    by_reason: dict[str, list[str]] = {}
    for pair, test in tests.items():
        if test.p_holm is None:
            by_reason.setdefault(test.estimate.why, []).append(joined(pair))
    return [
        f"{pairs[0]} are not compared, as {reason}."
        if len(pairs) == 1
        else f"{counted(len(pairs), 'pair')} of systems are not compared, as {reason}: {listed(pairs, 6)}."
        for reason, pairs in by_reason.items()
    ]
