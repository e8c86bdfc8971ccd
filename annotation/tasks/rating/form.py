import re
import unicodedata

from django import forms

from annotation.tasks.base.forms import TrialForm
from annotation.tasks.rating.kind import Rating, read_number, written

# An Italian's 1.500 is a thousand and a half, and hardly anyone ends three decimals with a 0.
POINT_FOR_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}\.\d\d0")


class RatingField(forms.CharField):
    def __init__(self, rules: Rating) -> None:
        super().__init__()
        self._rules = rules

    def clean(self, value: str) -> str:
        # An Arabic or a Japanese keyboard types digits of its own.
        typed = re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), super().clean(value))
        if POINT_FOR_THOUSANDS.fullmatch(typed):
            raise forms.ValidationError("may have a decimal point or a point for thousands")
        try:
            answer = written(read_number(typed))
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

    def answer_keys(self) -> list[str]:
        return self.points()

    def error_text(self) -> str:
        is_usual = self.task.scale != "magnitude" or "invalid" in self.task.strings
        return self.wording["invalid" if is_usual else "magnitude_invalid"]

    def asked(self) -> list:
        return self.per_text("rating")
