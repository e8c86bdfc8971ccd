from annotation.tasks.base.forms import ChoiceForm
from annotation.tasks.pairwise.kind import OUTCOMES


class Form(ChoiceForm):
    kind = "pairwise"

    def options(self) -> list[tuple[str, str]]:
        return [(choice, self.wording[choice]) for choice in OUTCOMES if choice != "tie" or self.task.ties]

    def read(self, given: list[str]) -> list[str]:
        return OUTCOMES[given[0]]

    def cards(self) -> list[tuple[str, str]]:
        return list(zip(self.texts, (self.wording["a"], self.wording["b"]), strict=True))
