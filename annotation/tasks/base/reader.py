"""How a kind of task reads judgements from elsewhere."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import ClassVar, Self

from annotation.design.grid import About
from annotation.stats.judgements import Judged
from annotation.tasks import TASK_KINDS
from annotation.tasks.base.kind import TaskKind
from workspace.core.errors import InputError
from workspace.core.phrasing import counted

Cells = dict[str, str]
MEAN, SUM, KEEP = "mean", "sum", "keep"
REPEATS = {
    MEAN: "Take the mean of the ratings",
    SUM: "Add up the ratings, as for a row to each error",
    KEEP: "Count each as a judgement of its own",
}


@dataclass(frozen=True)
class Stated:
    """What the caller says of one criterion's answers."""

    scale: str | None = None
    ends: Sequence[float] | None = None
    repeats: str | None = None
    ends_are_shared: bool = False  # whether they were given for every criterion at once


@dataclass(frozen=True)
class Answers:
    """One criterion's rows, once each answer is read."""

    rows: list[Judged]
    systems: int
    unanswered: list[Judged]  # skipped for want of a valid answer
    unchosen: list[Judged]  # left out by `where`
    source: str  # the file's name
    line: Callable[[int], str]  # names one of `rows` by its index
    criterion: str  # empty if it is the file's only one

    def place(self, index: int) -> str:
        return f"{self.source}, {self.line(index)}"


class KindReader:
    """A task kind's reading.py subclasses this as `Reader`. One reads one criterion."""

    kind: ClassVar[str]
    required: ClassVar[tuple[str, ...]] = ("subject", "item", "system", "answer")
    further: ClassVar[tuple[str, ...]] = ()
    missing: ClassVar[frozenset[str]] = frozenset(["", "na", "n/a", "nan", "null", "none", "-", "#n/a", "{}"])
    machine_answer: ClassVar[str] = "none"  # unless the data say
    abstention: ClassVar[str] = ""  # the answer that an invalid one may count as; else it is skipped
    repeats: ClassVar[tuple[str, ...]] = (KEEP,)  # what may be done with them
    is_relative: ClassVar[bool] = False  # whether an answer's meaning depends on the trial's other rows

    def __init__(self, stated: Stated) -> None:
        self.stated = stated
        self.about: dict[str, About] = {}

    def unfold(self, cells: Cells, line: int) -> list[Cells]:
        """Return a row for each text that was judged, with its system."""
        return [cells]

    def amount(self, rows: int) -> str:
        """Count so many unfolded rows as the file's owner would."""
        return counted(rows, "judgement")

    def read(self, text: str, systems: int) -> str:
        """Return an answer as it is stored, from one as people write it. A fault is a ValueError."""
        return text

    def settle(self, answers: Answers) -> tuple[list[Judged], list[str]]:
        """Make the rows into trials, and return them with remarks on them."""
        rows = answers.rows
        if not (repeats := len(rows) - len({row[:4] for row in rows})):
            return rows, []
        first: dict[tuple, int] = {}
        times: Counter[tuple] = Counter()
        settled = []
        for index, row in enumerate(rows):
            key = (*row[:4], row.trial)
            if (earlier := first.setdefault(key, index)) != index and self.stated.repeats != KEEP:
                raise self.repeated(answers, index, earlier, f'judges "{row.system}"')
            times[key] += 1
            settled.append(row if earlier == index else row._replace(trial=f"{row.trial}\x1e{times[key]}"))
        return settled, [
            f"Kept: {counted(repeats, 'judgement')} of a text that the same subject had judged before."
        ]

    def repeated(
        self, answers: Answers, index: int, earlier: int, does: str, *, keep: bool = True
    ) -> InputError:
        """Word the refusal of a row that repeats an earlier one. `keep` is whether --repeats can mend it."""
        row, (here, there) = answers.rows[index], map(answers.line, (index, earlier))
        ways = {MEAN: "to average them", SUM: "to add them up", KEEP: "to count each"}
        flags = ", or ".join(f"--repeats {way} {ways[way]}" for way in self.repeats) if keep else ""
        return InputError(
            f'{answers.place(index)}: subject "{row.subject}" {does} again for item "{row.item}" '
            f"({'in the same row' if here == there else f'see {there}'}). Remove one, or tell them apart by "
            f"a trial, condition or criterion column (--columns trial=YOURS)."
            + (flags and f" Or give {flags}.")
        )

    def rules(self, answers: Sequence[str]) -> TaskKind:
        """Return the task's rules, with the options that suit a criterion's distinct answers."""
        return TASK_KINDS[self.kind]

    @classmethod
    def rules_by_criterion(
        cls, readers: Mapping[str, Self], answers: Mapping[str, Sequence[str]]
    ) -> dict[str, TaskKind]:
        """Return each criterion's rules. A kind overrides this where its criteria bear on each other."""
        return {criterion: reader.rules(answers[criterion]) for criterion, reader in readers.items()}


def reader_class(kind: str) -> type[KindReader]:
    return import_module(f"annotation.tasks.{kind}.reader").Reader
