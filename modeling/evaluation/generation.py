"""This module defines the evaluation in which several models continue one prompt."""

from typing import Any

from pydantic import Field

from modeling.evaluation.request import EvaluationRequest, table_of
from modeling.inference.completion import completer_for
from modeling.lm.settings import SamplingSettings
from modeling.text.continuation import first_words, request_for_words
from modeling.text.documents import without_controls
from worker.attempts import Attempt
from workspace.core.phrasing import listed, pairs
from workspace.fields import Text
from workspace.tables.table import Table


class Generation(EvaluationRequest, SamplingSettings):
    """This request asks each model for continuations of one prompt."""

    kind = "generate"
    settings = ("prompt", "words", "samples", *SamplingSettings.model_fields)
    is_interactive = True

    prompt: Text | None = Field(None, description="Without one, a model starts a document.")
    words: int = Field(40, ge=1, le=1000, description="The most to add to the prompt. Default: 40.")
    samples: int = Field(1, ge=1, le=50, description="Continuations from each model. Default: 1.")

    @property
    def title(self) -> str:
        opening = " ".join((self.prompt or "").split()[:6])[:60]
        return f'Continue "{opening}" with {listed(self.labels, 3)}'

    def run(self, attempt: Attempt) -> list[list[str]]:
        """Return a list of continuations for each model."""
        requests = [
            request_for_words(self.prompt or "", f"{self.seed}/{number}", self.words)
            for number in range(self.samples)
        ]
        by_model: list[list[str]] = []
        for label, model in zip(self.labels, self.models, strict=True):
            attempt.report(f"Sampling from {label}", len(by_model), len(self.models))
            with model.located() as name:
                continuations = completer_for(name, self, past_sentence_end=True)(requests)
                texts = [without_controls(first_words(result.text, self.words)) for result in continuations]
            by_model.append(texts if self.prompt else [text.lstrip() for text in texts])
        return by_model

    def as_json(self, result: Any) -> list[dict[str, Any]]:
        return [
            {"model": label, "sample": number, "prompt": self.prompt or "", "continuation": text}
            for label, texts in zip(self.labels, result, strict=True)
            for number, text in enumerate(texts, 1)
        ]

    def tables(self, result: Any) -> dict[str, Table]:
        records = self.as_json(result)
        note = f"Sampled with {pairs(self.sampling)}. A Markov chain follows its counts."
        return {"samples": table_of("Continuations", records, [note])}
