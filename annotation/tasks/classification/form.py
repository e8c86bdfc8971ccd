from django import forms

from annotation.tasks.classification.scoring import ANSWERS
from annotation.tasks.forms import TrialForm


class Form(TrialForm):
    answer = forms.ChoiceField(choices=ANSWERS)

    def answers(self) -> list[str]:
        return [self.cleaned_data["answer"]]

    def options(self) -> list[tuple[str, str]]:
        return [(answer, self.wording[answer]) for answer in ANSWERS]
