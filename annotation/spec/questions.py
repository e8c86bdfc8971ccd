"""This module defines the multiple-choice question that screening and attention checks are built on."""

from collections.abc import Collection, Iterable

from pydantic import Field, field_validator, model_validator

from workspace.core.phrasing import suggestion
from workspace.fields import Label, SpecPart, Text


def require_among(given: Iterable[str], known: Collection[str], what: str) -> None:
    """Raise ValueError, with a suggestion, for the first given name that is not a known one."""
    for name in given:
        if name not in known:
            raise ValueError(f'there is no {what} "{name}". {suggestion(name, known)}')


class Entry(SpecPart):
    """An entry is a table within [recruiting] or [quality]. A misspelt key gets a suggestion."""

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, data: object) -> object:
        require_among(data if isinstance(data, dict) else (), cls.model_fields, "key")
        return data


class Question(Entry):
    """A question is answered by choosing one of its options."""

    question: Text
    options: list[Label] = Field(min_length=2, max_length=200, description="Shown in this order.")

    @field_validator("options")
    @classmethod
    def _differ(cls, options: list[str]) -> list[str]:
        if twice := [option for option in options if options.count(option) > 1]:
            raise ValueError(f'"{twice[0]}" is there twice')
        return options

    def chosen(self, number: int | None) -> str | None:
        """Return the option with this number, from 1, or None if there is no such option."""
        return self.options[number - 1] if number and number <= len(self.options) else None
