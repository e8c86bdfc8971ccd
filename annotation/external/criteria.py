"""Sorting a source's rows into criteria, and reading their answers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from shlex import quote

from annotation.analysis.results import COUNTED, STATUSES
from annotation.design.grid import POOLED
from annotation.external.arguments import plain
from annotation.external.rows import Source
from annotation.spec.task import OVERALL
from annotation.stats.judgements import Judged
from annotation.tasks import TASK_KINDS
from annotation.tasks.base.reader import Answers, Cells, KindReader
from workspace.core.errors import InputError
from workspace.core.phrasing import listed, suggestion
from workspace.files.rows import Row

MOST_LEVELS = 200  # systems, conditions or criteria


@dataclass
class Criterion:
    name: str
    reader: KindReader
    rename: Callable[[str], str]  # an answer, as --answers says
    lines: list[int] = field(default_factory=list)
    rows: list[Judged] = field(default_factory=list)
    unanswered: list[Judged] = field(default_factory=list)  # kept only where answers are relative
    uncounted: dict[str, Counter[str]] = field(default_factory=dict)  # each subject's rows, by status
    systems: set[str] = field(default_factory=set)
    conditions: dict[str, int] = field(default_factory=dict)  # with a line that has it
    skipped: int = 0
    remarks: list[str] = field(default_factory=list)

    def left_out(self, elsewhere: Mapping[str, str]) -> tuple[Counter[str], int]:
        """Count the subjects left out, by status, and the rows left out of those who count.

        `elsewhere` has the statuses of subjects whose rows a platform's own columns set aside.
        """
        taken = {row.subject for row in self.rows}
        # The rows of an excluded item say so whoever gave them, so any other status is the subject's own.
        statuses = dict(elsewhere) | {
            subject: min(own, key=lambda status: status == "excluded")
            for subject, own in self.uncounted.items()
        }
        subjects = Counter(status for subject, status in statuses.items() if subject not in taken)
        return subjects, sum(self.uncounted[subject].total() for subject in taken & self.uncounted.keys())


class Gathered:
    """All of a source's rows for one task. `reader_for` makes the reader of a criterion."""

    def __init__(
        self,
        source: Source,
        kind: type[KindReader],
        reader_for: Callable[[str], KindReader],
        include: Collection[str],
        renamed: Mapping[str, str],
        *,
        abstain: bool,
        keep_repeats: bool,
    ) -> None:
        self._source, self._kind, self._include, self._abstain = source, kind, include, abstain
        self._reader_for, self._renamed = reader_for, renamed
        self._missing = frozenset() if abstain and kind.abstention else kind.missing
        self._machine_answers: set[str] = set()
        self._unchosen: dict[str, list[Judged]] = defaultdict(list)
        self.simulated = False
        self.criteria: dict[str, Criterion] = {}
        for row in self._of_task(keep_repeats):
            name = row.cells.get("criterion") or OVERALL
            own = self.criteria.get(name) or self._begin(name)
            row.cells["answer"] = own.rename(row.cells["answer"])
            try:
                for cells in own.reader.unfold(row.cells, row.line):
                    self._take(own, row.line, cells)
            except ValueError as fault:
                raise InputError(f"{source.place(row.line)}: {fault}.") from fault

    def _of_task(self, keep_repeats: bool) -> Iterator[Row]:
        wanted, source = self._kind.kind, self._source
        tasks: Counter[str] = Counter()
        for row in source.rows(self._pass_over, each_a_trial=keep_repeats):
            tasks[task := row.cells.get("task", "").casefold() or wanted] += 1
            if task == wanted:
                yield row
            elif task not in TASK_KINDS:
                raise source.unknown(row.line, "task", row.cells["task"], TASK_KINDS)
        if not tasks[wanted]:
            why = [f"It has: {listed(tasks)}."] if tasks else source.remarks
            raise InputError(" ".join([f"{source.name} has no {wanted} judgements.", *why]))

    def _begin(self, name: str) -> Criterion:
        """Start a criterion. An answer that is renamed as "fluency:99" is so in that criterion alone."""
        prefix = f"{name.casefold()}:"
        own = {plain(k.removeprefix(prefix)): v for k, v in self._renamed.items() if k.startswith(prefix)}
        renamed = dict(self._renamed) | own

        def rename(text: str) -> str:
            return renamed.get(plain(text), text)

        self.criteria[name] = Criterion(name, self._reader_for(name), cache(rename) if renamed else str)
        return self.criteria[name]

    def _pass_over(self, cells: Cells) -> None:
        if self._kind.is_relative:
            self._unchosen[cells.get("criterion") or OVERALL].append(_unchecked(cells))

    def _take(self, own: Criterion, line: int, cells: Cells) -> None:
        status = cells.get("status", "").casefold() or COUNTED
        self._machine_answers.add(cells.get("machine_answer", ""))
        self.simulated |= cells.get("simulated") == "yes"
        if status not in STATUSES:
            raise self._source.unknown(line, "status", cells["status"], STATUSES)
        if cells["answer"].casefold() in self._missing:
            own.skipped += 1
            own.systems.update(filter(None, [cells["system"]]))  # it may have taken a rank all the same
            if self._kind.is_relative:
                own.unanswered.append(_unchecked(cells))
        else:
            judged = self._source.judged(line, cells)
            own.systems.add(judged.system)
            own.conditions.setdefault(judged.condition, line)
            if status == COUNTED or status in self._include:
                own.lines.append(line)
                own.rows.append(judged)
            else:
                own.uncounted.setdefault(judged.subject, Counter())[status] += 1
        if max(len(self.criteria), len(own.systems), len(own.conditions)) > MOST_LEVELS:
            raise ValueError(
                f"there are over {MOST_LEVELS} systems, conditions or criteria, "
                "so a column may be the wrong one"
            )

    def read_answers(self, own: Criterion) -> None:
        """Read and settle a criterion's answers. A rank can't be checked before all systems are known."""
        source, unchosen = self._source, self._unchosen[own.name]
        criterion = own.name if len(self.criteria) > 1 else ""
        if not own.conditions:
            which = "" if own.name == OVERALL else f' for "{own.name}"'
            raise InputError(f"{source.name} has no answers{which}.")
        systems = len(own.systems.union(row.system for row in unchosen))
        read = cache(lambda text: own.reader.read(text, systems))
        lines, rows = [], []
        for line, row in zip(own.lines, own.rows, strict=True):
            try:
                answer = read(row.answer)
            except ValueError as fault:
                if not self._abstain:
                    raise _invalid(source.place(line), row.answer[:50], fault, criterion) from fault
                answer = self._kind.abstention
            if answer:
                lines.append(line)
                rows.append(row if answer == row.answer else row._replace(answer=answer))
            else:
                own.unanswered.append(row)
        own.skipped += len(own.rows) - len(rows)
        own.rows, own.remarks = own.reader.settle(
            Answers(
                rows,
                len(own.systems),
                own.unanswered,
                unchosen,
                source.name,
                lambda index: source.line(lines[index]),
                criterion,
            )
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


def _unchecked(cells: Cells) -> Judged:
    """Make a row that only tells which trial held a text, so that a fault in it stops nothing."""
    names = (cells["subject"], cells["item"], cells["system"], cells.get("condition") or POOLED)
    return Judged(*names, "", cells.get("trial", ""))


def _invalid(place: str, answer: str, fault: ValueError, criterion: str) -> InputError:
    pair = quote(f"{criterion}:{answer}=" if criterion else f"{answer}=")
    return InputError(
        f'{place}: the answer "{answer}" {fault}. Correct it, say what it means (--answers {pair}OURS), '
        f"skip it (--answers {pair}), or count all such answers as abstentions (--abstain)."
    )
