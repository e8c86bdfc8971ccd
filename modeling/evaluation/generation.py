"""One prompt, continued by several models."""

from typing import Any

from pydantic import Field

from modeling.evaluation.request import Request
from modeling.inference.complete import completer_for
from modeling.lm.settings import SamplingSettings
from modeling.text.continuation import first_words, request_for_words
from modeling.text.documents import without_controls
from worker.attempts import Attempt
from workspace.core.errors import InputError
from workspace.core.phrasing import listed, pairs
from workspace.fields import Text
from workspace.tables.table import Table, Value, columns

SETTINGS = ("prompt", "words", "samples", *SamplingSettings.model_fields)


class Generation(Request, SamplingSettings):
    kind = "generate"
    is_interactive = True

    prompt: Text | None = Field(None, description="Without one, a model starts a document.")
    words: int = Field(40, ge=1, le=1000, description="At most so many after the prompt. Default: 40.")
    samples: int = Field(1, ge=1, le=50, description="From each model. Default: 1.")

    @property
    def title(self) -> str:
        opening = " ".join((self.prompt or "").split()[:6])[:60]
        return f'Continue "{opening}" with {listed(self.labels, 3)}'

    def check(self) -> None:
        super().check()
        if not self.models:
            raise InputError("Name a model.")

    def run(self, attempt: Attempt) -> list[list[str]]:
        """Each model's continuations."""
        requests = [
            request_for_words(self.prompt or "", f"{self.seed}/{number}", self.words)
            for number in range(self.samples)
        ]
        found: list[list[str]] = []
        for label, model in zip(self.labels, self.models, strict=True):
            attempt.report(f"Sampling from {label}", len(found), len(self.models))
            with model.located() as name:
                continuations = completer_for(name, self, past_sentence_end=True)(requests)
                texts = [without_controls(first_words(one.text, self.words)) for one in continuations]
            found.append(texts if self.prompt else [text.lstrip() for text in texts])
        return found

    def as_json(self, result: Any) -> list[dict[str, Any]]:
        return [
            {"model": label, "sample": number, "prompt": self.prompt or "", "continuation": text}
            for label, texts in zip(self.labels, result, strict=True)
            for number, text in enumerate(texts, 1)
        ]

    def tables(self, result: Any) -> dict[str, Table]:
        found = self.as_json(result)
        rows: list[list[Value]] = [list(row.values()) for row in found]
        note = f"Sampled with {pairs(self.sampling)}. A Markov chain follows its counts."
        return {"samples": Table("Continuations", columns(*found[0]), rows, [note])}
