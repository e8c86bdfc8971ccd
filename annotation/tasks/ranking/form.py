from django import forms

from annotation.tasks.base.forms import TrialForm


class Form(TrialForm):
    kind = "ranking"

    @property
    def ranks(self) -> list[str]:
        return [str(rank) for rank in range(1, len(self.texts) + 1)]

    @property
    def is_one_order(self) -> bool:
        """Only then can the texts be tapped and dragged."""
        return not (self.task.ties or self.task.criteria)

    def inputs(self) -> dict[str, forms.Field]:
        return {
            f"rank_{place}": forms.ChoiceField(choices=[(rank, rank) for rank in self.ranks])
            for place in self.ranks
        }

    def answer_keys(self) -> list[str]:
        return self.ranks

    def clean(self) -> None:
        if not self.task.ties and any(
            set(self.given(question)) != set(self.ranks) for question in self.questions
        ):
            raise forms.ValidationError("Each rank must be given once.")

    def read(self, given: list[str]) -> list[str]:
        """1, 1, 2 and 2, 2, 3 are both stored as 1, 1, 3."""
        return [str(1 + sum(int(other) < int(rank) for other in given)) for rank in given]

    def error_text(self) -> str:
        return self.wording["ties_invalid" if self.task.ties else "invalid"]

    def cards(self) -> list[tuple[str, forms.BoundField]]:
        return list(zip(self.texts, self, strict=True))

    def asked(self) -> list:
        return self.per_text("rank")
