from django import forms

from annotation.tasks.forms import TrialForm
from annotation.tasks.rating.scoring import Rating, read_number, written


class RatingField(forms.CharField):
    def __init__(self, rules: Rating) -> None:
        super().__init__()
        self._rules = rules

    def clean(self, value: str) -> str:
        try:
            answer = written(read_number(super().clean(value)))
        except ValueError as fault:
            raise forms.ValidationError(str(fault)) from fault
        if not self._rules.allows(answer, 1):
            raise forms.ValidationError("is not on the scale")
        return answer


class Form(TrialForm):
    kind = "rating"

    def inputs(self) -> dict[str, forms.Field]:
        return {f"rating_{place}": RatingField(self.task.rules) for place in range(1, len(self.texts) + 1)}

    def points(self) -> list[str]:
        return list(self.task.rules.answers(1))

    def asked(self) -> list:
        return self.per_text("rating")
