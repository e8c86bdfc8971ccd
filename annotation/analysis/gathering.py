"""Sorting a source's rows into criteria, and reading their answers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from annotation.analysis.judgements import Judged
from annotation.analysis.reader import KindReader
from annotation.analysis.results import COUNTED, STATUSES
from annotation.analysis.rows import Source
from annotation.design.task_spec import OVERALL
from annotation.tasks import TASK_KINDS
from workspace.errors import InputError
from workspace.phrasing import listed, suggestion
from workspace.tables.reading import Row

MOST_LEVELS = 200  # systems, conditions or criteria


@dataclass
class Criterion:
    lines: list[int] = field(default_factory=list)
    rows: list[Judged] = field(default_factory=list)
    uncounted: dict[str, Counter[str]] = field(default_factory=dict)  # each subject's rows, by status
    systems: set[str] = field(default_factory=set)
    conditions: dict[str, int] = field(default_factory=dict)  # with a line that has it
    skipped: int = 0
    remarks: list[str] = field(default_factory=list)

    def left_out(self) -> tuple[Counter[str], int]:
        """Subjects, by status; and rows of those who count, as when an item was excluded."""
        taken = {row.subject for row in self.rows}
        # The rows of an excluded item say so whoever gave them, so any other status is the subject's own.
        subjects = Counter(
            min(statuses, key=lambda status: status == "excluded")
            for subject, statuses in self.uncounted.items()
            if subject not in taken
        )
        return subjects, sum(self.uncounted[subject].total() for subject in taken & self.uncounted.keys())


class Gathered:
    def __init__(
        self,
        source: Source,
        kind: KindReader,
        include: Collection[str],
        answers: Mapping[str, str],
        *,
        abstain: bool,
    ) -> None:
        self._source, self._kind, self._include, self._abstain = source, kind, include, abstain
        self._machine_answers: set[str] = set()
        self.simulated = False
        self.criteria: dict[str, Criterion] = defaultdict(Criterion)
        renamed = {str(theirs).strip().casefold(): str(ours).strip() for theirs, ours in answers.items()}
        for row in self._of_task():
            row.cells["answer"] = renamed.get(row.cells["answer"].casefold(), row.cells["answer"])
            try:
                for cells in kind.unfold(row.cells, row.line):
                    self._take(Row(row.line, cells))
            except ValueError as fault:
                raise InputError(f"{source.place(row.line)}: {fault}.") from fault
        for name in (name for name, own in self.criteria.items() if not own.conditions):
            which = "" if name == OVERALL else f' for "{name}"'
            raise InputError(f"{source.name} has no answers{which}.")

    def _of_task(self) -> Iterator[Row]:
        wanted = self._kind.kind
        tasks: Counter[str] = Counter()
        for row in self._source.rows():
            tasks[task := row.cells.get("task", "").casefold() or wanted] += 1
            if task == wanted:
                yield row
            elif task not in TASK_KINDS:
                raise self._source.unknown(row, "task", TASK_KINDS)
        if not tasks[wanted]:
            others = f" It has: {listed(tasks)}." if tasks else ""
            raise InputError(f"{self._source.name} has no {wanted} judgements.{others}")

    def _take(self, row: Row) -> None:
        cells = row.cells
        own, status = (
            self.criteria[cells.get("criterion") or OVERALL],
            cells.get("status", "").casefold() or COUNTED,
        )
        self._machine_answers.add(cells.get("machine_answer", ""))
        self.simulated |= cells.get("simulated") == "yes"
        if status not in STATUSES:
            raise self._source.unknown(row, "status", STATUSES)
        if cells["answer"].casefold() in self._kind.missing and not (self._abstain and self._kind.abstention):
            own.skipped += 1
            own.systems.update(filter(None, [cells["system"]]))  # it may have taken a rank all the same
            return
        judged = self._source.judged(row)
        own.systems.add(judged.system)
        own.conditions.setdefault(judged.condition, row.line)
        if status == COUNTED or status in self._include:
            own.lines.append(row.line)
            own.rows.append(judged)
        else:
            own.uncounted.setdefault(judged.subject, Counter())[status] += 1
        if max(len(self.criteria), len(own.systems), len(own.conditions)) > MOST_LEVELS:
            raise ValueError(
                f"there are over {MOST_LEVELS} systems, conditions or criteria, "
                "so a column may be the wrong one"
            )

    def read_answers(self, own: Criterion) -> None:
        """Only now, as a rank can't be checked before all systems are known."""
        read = cache(lambda text: self._kind.read(text, len(own.systems)))
        lines, rows = [], []
        for line, row in zip(own.lines, own.rows, strict=True):
            try:
                answer = read(row.answer)
            except ValueError as fault:
                if not self._abstain:
                    raise InputError(
                        f'{self._source.place(line)}: the answer "{row.answer[:50]}" {fault}. '
                        "Mend it, map it to one, or count such answers as abstentions (--abstain)."
                    ) from fault
                answer = self._kind.abstention
            if answer:
                lines.append(line)
                rows.append(row if answer == row.answer else row._replace(answer=answer))
        own.skipped += len(own.rows) - len(rows)
        own.rows, own.remarks = self._kind.settle(
            rows, len(own.systems), lambda index: self._source.place(lines[index])
        )

    def machine_answer(self, given: str | None) -> str:
        known, stated = TASK_KINDS[self._kind.kind].machine_answers, sorted(self._machine_answers - {""})
        if not given and len(stated) > 1:
            raise InputError(f"{self._source.name} gives several machine answers: {listed(stated)}.")
        answer = (given or next(iter(stated), self._kind.machine_answer)).casefold()
        if answer not in known:
            raise InputError(
                f'The machine answer of {self._kind.kind} can\'t be "{answer}". {suggestion(answer, known)}'
            )
        return answer
