from annotation.tasks.classification.scoring import ANSWERS
from annotation.tasks.forms import ChoiceForm


class Form(ChoiceForm):
    kind = "classification"

    def options(self) -> list[tuple[str, str]]:
        return [(answer, self.wording[answer]) for answer in ANSWERS]
