"""Counting a study's judgements into the paper's tables and figures."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Count

from annotation.analysis.figures import draw_shares
from annotation.analysis.percentages import Tally
from annotation.design.cells import POOLED
from annotation.design.spec import TaskSpec
from annotation.models import Judgement, Study, Subject, SubjectStatus
from annotation.stimuli import require_built
from workspace.errors import InputError
from workspace.phrasing import counted, listed
from workspace.tables.table import Column, Table, Value, columns

OPTIONAL = [SubjectStatus.EXTRA.value, SubjectStatus.UNFINISHED.value]  # may be included on request


@dataclass(frozen=True)
class TaskResult:
    task: TaskSpec
    wording: dict[str, str]
    tally: Tally
    taken: Counter[str]  # subjects, by status
    left_out: Counter[str]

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
        added = _by_status(self.taken - Counter({SubjectStatus.COUNTED.value: self.taken.total()}))
        who = (
            f"{counted(self.taken.total(), 'subject')} for {counted(self.task.subjects, 'seat')}"
            + (f", including {added}" if added else "")
            + f". Left out: {_by_status(self.left_out) or 'nobody'}."
        )
        return [asked.strip(), who]


def _by_status(subjects: Counter[str]) -> str:
    return listed(f"{number:,} {status}" for status, number in sorted(subjects.items()))


def task_result(study: Study, kind: str, include: Collection[str] = ()) -> TaskResult:
    require_built(study)
    spec = study.spec
    task = spec.task(kind)
    if task is None:
        raise InputError(f'"{study.slug}" has no {kind} task. It has: {listed(t.kind for t in spec.tasks)}.')
    wanted = {SubjectStatus.COUNTED.value, *include}
    # Read once, so that the notes and the counts agree while people are still answering.
    statuses: dict[int, str] = dict(
        Subject.objects.filter(study=study, seat__task=kind).with_status().values_list("pk", "status")  # type: ignore[misc]
    )
    taken = {pk: status for pk, status in statuses.items() if status in wanted}
    judgements = Judgement.objects.filter(subject__in=list(taken))
    rows = judgements.values_list("stimulus__system", "stimulus__condition", "answer").annotate(n=Count("pk"))
    counts = {(system, condition, answer): n for system, condition, answer, n in rows}
    tally = Tally(study.systems, study.conditions, task.rules.answers(len(study.systems)), counts)
    left_out = Counter(status for status in statuses.values() if status not in wanted)
    return TaskResult(task, spec.wording(task), tally, Counter(taken.values()), left_out)


def percentage_table(result: TaskResult) -> Table:
    """Systems down, condition by answer across."""
    tally = result.tally
    header = [Column("system")]
    rows: list[list[Value]] = [[system] for system in tally.systems]
    for condition in tally.conditions:
        header += [Column(label, condition) for label in (*tally.answers.values(), "n")]
        for row, system in zip(rows, tally.systems, strict=True):
            row += [tally.share(system, condition, answer).percent(1) for answer in tally.answers]
            row.append(tally.n(system, condition))
    title = f"{result.task.rules.title}: percentage of each system's n judgements, by condition"
    return Table(title, header, rows, result.notes, result.facts)


def counts_table(study: Study, include: Collection[str] = ()) -> Table:
    results = [task_result(study, task.kind, include) for task in study.spec.tasks]
    rows: list[list[Value]] = []
    for result in results:
        tally, facts = result.tally, result.facts.values()
        for system in tally.systems:
            for condition in dict.fromkeys([*tally.conditions, POOLED]):
                for answer in tally.answers:
                    share = tally.share(system, condition, answer)
                    figures = [share.count, share.n, share.percent(4), None, None]
                    rows.append([result.task.kind, system, condition, answer, *figures, *facts])
    header = columns("task", "system", "condition", "answer", "count", "n", "percent", "ci_low", "ci_high")
    header += [Column(fact, repeats_notes=True) for fact in results[0].facts]
    notes = [f"{result.task.rules.title}. {' '.join(result.notes)}" for result in results]
    return Table("Answers by task, system and condition", header, rows, notes)


def figure(study: Study, kind: str, file_format: str, include: Collection[str] = ()) -> bytes:
    result = task_result(study, kind, include)
    title = f"SIMULATED SUBJECTS. {result.question}" if study.simulated else result.question
    return draw_shares(result.tally, title, file_format)
