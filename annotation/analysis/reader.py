"""How a kind of task reads judgements from elsewhere."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import ClassVar

from annotation.analysis.judgements import Judged
from annotation.design.cells import About
from annotation.tasks import TASK_KINDS
from annotation.tasks.kind import TaskKind
from workspace.phrasing import counted

Cells = dict[str, str]
Place = Callable[[int], str]  # names a row by its index, for errors


class KindReader:
    """A task kind's reading.py subclasses this as `Reader`. One serves one file. Faults are ValueErrors."""

    kind: ClassVar[str]
    required: ClassVar[tuple[str, ...]] = ("subject", "item", "system", "answer")
    further: ClassVar[tuple[str, ...]] = ()
    missing: ClassVar[frozenset[str]] = frozenset(["", "na", "n/a", "nan", "null", "none", "-", "#n/a"])
    machine_answer: ClassVar[str] = "none"  # unless the data say
    abstention: ClassVar[str] = ""  # the answer that an invalid one may count as; else it is skipped

    def __init__(self, scale: str | None = None, ends: Sequence[float] | None = None) -> None:
        self.scale, self.ends = scale, ends  # of ratings
        self.about: dict[str, About] = {}

    def unfold(self, cells: Cells, line: int) -> list[Cells]:
        """A row for each text that was judged, with its system."""
        return [cells]

    def amount(self, rows: int) -> str:
        """So many unfolded rows, as the file's owner would count them."""
        return counted(rows, "judgement")

    def read(self, text: str, systems: int) -> str:
        """An answer as it is stored, from one as people write it."""
        return text

    def settle(self, rows: list[Judged], systems: int, place: Place) -> tuple[list[Judged], list[str]]:
        """Makes the rows into trials, with remarks on them."""
        repeats = len(rows) - len({row[:4] for row in rows})
        remark = f"Kept: {counted(repeats, 'judgement')} of a text that the same subject had judged before."
        return rows, [remark] if repeats else []

    def rules(self, answers: Sequence[str]) -> TaskKind:
        """With the options that suit the file's distinct answers."""
        return TASK_KINDS[self.kind]


def reader_class(kind: str) -> type[KindReader]:
    return import_module(f"annotation.tasks.{kind}.reading").Reader
