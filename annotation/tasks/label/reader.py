from collections.abc import Collection, Sequence

from annotation.design.grid import About
from annotation.tasks.base.kind import TaskKind
from annotation.tasks.base.reader import Cells, KindReader
from annotation.tasks.label.kind import MOST_CLASSES, Labelling, LabelOptions
from workspace.core.errors import InputError
from workspace.core.phrasing import listed
from workspace.fields import MAX_LABEL


class WithStrays(Labelling):
    """Some answers are the class of no item. A slip of the pen must not lower the level of chance."""

    def __init__(self, labels: Collection[str], strays: Collection[str]) -> None:
        super().__init__(LabelOptions(classes=sorted([*labels, *strays])))
        self._true, self._strays = Labelling(LabelOptions(classes=sorted(labels))), sorted(strays)

    def legend(self, machine_answer: str, wording: dict[str, str]) -> str:
        strays = listed((f"“{name}”" for name in self._strays), 10)
        return f"{self._true.legend(machine_answer, wording)} No item has these, so they are wrong: {strays}."


class Reader(KindReader):
    kind = "label"
    required = ("subject", "item", "answer", "label")
    further = ("system",)
    missing = frozenset([""])  # "None" may be a class

    def unfold(self, cells: Cells, line: int) -> list[Cells]:
        if not 0 < len(cells["label"]) <= MAX_LABEL:
            raise ValueError(
                f"the label, which is the true class, must have from 1 to {MAX_LABEL} characters"
            )
        if self.about.setdefault(cells["item"], About(label=cells["label"])).label != cells["label"]:
            raise ValueError(f'an earlier row gives item "{cells["item"]}" another label')
        return [{"system": "text"} | cells]

    def read(self, text: str, systems: int) -> str:
        """A class that no item has is a wrong answer like any other."""
        if len(text) > MAX_LABEL:
            raise ValueError("is too long for a class")
        alike = {own.label for own in self.about.values() if own.label.casefold() == text.casefold()}
        return alike.pop() if len(alike) == 1 else text

    def rules(self, answers: Sequence[str]) -> TaskKind:
        labels = {own.label for own in self.about.values()}
        if answers and not labels & set(answers):
            raise InputError("No answer is one of the labels. Map the answers to them.")
        if len(classes := sorted(labels | set(answers))) > MOST_CLASSES:
            raise InputError(f"There are {len(classes):,} classes, and the most is {MOST_CLASSES}.")
        strays = set(answers) - labels
        return WithStrays(labels, strays) if strays else Labelling(LabelOptions(classes=classes))
