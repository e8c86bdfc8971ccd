from annotation.tasks.base.forms import ChoiceForm
from annotation.tasks.classification.kind import ANSWERS


class Form(ChoiceForm):
    kind = "classification"

    def options(self) -> list[tuple[str, str]]:
        return [(answer, self.wording[answer]) for answer in ANSWERS]
