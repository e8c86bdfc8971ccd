"""A task's judgements, with what its tables must say of them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from annotation.design.grid import About
from annotation.spec.study import StudySpec, TaskSpec
from annotation.stats.judgements import Judgements
from annotation.stats.percentages import Tally
from annotation.tasks.base.statistics import TaskStatistics, statistics_class
from workspace.core.phrasing import counted, listed
from workspace.tables.table import Value

COUNTED = "counted"
OPTIONAL = ["extra", "unfinished"]  # statuses that may be included on request
STATUSES = [COUNTED, *OPTIONAL, "excluded"]


class Result(Protocol):
    """Of a study, or of judgements that were collected elsewhere."""

    @property
    def statistics(self) -> TaskStatistics: ...
    @property
    def tally(self) -> Tally: ...
    @property
    def title(self) -> str: ...
    @property
    def criterion(self) -> str: ...
    @property
    def question(self) -> str: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def facts(self) -> dict[str, Value]: ...


@dataclass(frozen=True)
class TaskResult:
    task: TaskSpec
    wording: dict[str, str]
    tally: Tally
    taken: Counter[str]  # subjects, by status
    left_out: Counter[str]
    statistics: Any = None  # a TaskStatistics. The table of percentages needs none.
    criterion: str = "overall"
    remarks: tuple[str, ...] = ()  # further notes

    @property
    def title(self) -> str:
        return self.task.rules.title + (f", {self.criterion}" if self.task.criteria else "")

    @property
    def question(self) -> str:
        return self.wording["question"]

    @property
    def facts(self) -> dict[str, Value]:
        return {
            "question": self.question,
            "machine_answer": self.task.means_machine,
            "subjects": self.taken.total(),
            "subjects_left_out": self.left_out.total(),
        }

    @property
    def notes(self) -> list[str]:
        asked = f"Question: “{self.question}” {self.task.rules.legend(self.task.means_machine, self.wording)}"
        added = by_status(self.taken - Counter({COUNTED: self.taken.total()}))
        who = (
            f"{counted(self.taken.total(), 'subject')} for {counted(self.task.subjects, 'seat')}"
            + (f", including {added}" if added else "")
            + f". Left out: {by_status(self.left_out) or 'nobody'}."
        )
        return [asked.strip(), who, *self.remarks]


def by_status(subjects: Counter[str]) -> str:
    return listed(f"{number:,} {status}" for status, number in sorted(subjects.items()))


class Turnout(NamedTuple):
    subjects: list  # who count
    taken: Counter[str]  # by status
    left_out: Counter[str]


def turnout(statuses: Mapping[Any, str], include: Collection[str]) -> Turnout:
    subjects = [subject for subject, status in statuses.items() if status == COUNTED or status in include]
    taken = Counter(statuses[subject] for subject in subjects)
    return Turnout(subjects, taken, Counter(statuses.values()) - taken)


def results_of(
    spec: StudySpec,
    task: TaskSpec,
    wording: dict[str, str],
    systems: Sequence[str],
    conditions: Sequence[str],
    who: Turnout,
    rows: Sequence[Sequence],
    about: Mapping[str, About],
    raters: str,
) -> list[TaskResult]:
    """One for each criterion. Each row is like a `Judged`, and then has its criterion."""
    found, asked = [], {one.name: one.model_dump(exclude_none=True) for one in task.criteria}
    for criterion in task.criterion_names:
        own = [row for row in rows if row[-1] == criterion]
        judgements = Judgements.of(own, systems, conditions, task.rules.answers(len(systems)))
        statistics = statistics_class(task.kind)(
            judgements, task.means_machine, spec.gold_system, task.rules, about, raters
        )
        found.append(
            TaskResult(
                task,
                wording | asked.get(criterion, {}),
                statistics.tally,
                who.taken,
                who.left_out,
                statistics,
                criterion,
            )
        )
    return found
