from typing import Any

from django import forms

from annotation.tasks.forms import TrialForm


class Form(TrialForm):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.ranks = [str(rank) for rank in range(1, len(self.texts) + 1)]
        for position in self.ranks:
            self.fields[f"rank_{position}"] = forms.ChoiceField(choices=[(rank, rank) for rank in self.ranks])

    def clean(self) -> None:
        if set(self.cleaned_data.values()) != set(self.ranks):
            raise forms.ValidationError("Each rank must be given once.")

    def answers(self) -> list[str]:
        return [self.cleaned_data[name] for name in self.fields]

    def cards(self) -> list[tuple[str, forms.BoundField]]:
        return list(zip(self.texts, self, strict=True))
