"""The GePpeTto paper's Table 1."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from pydantic import Field

from modeling.evaluation.inputs import Input
from modeling.evaluation.request import MAX_TEXTS, Request
from modeling.inference.perplexity import Measured, measurer_for
from modeling.text.overlap import WARNED_FROM, share_seen
from modeling.training.meter import Meter
from modeling.training.references import Reference, fingerprints_of
from worker.attempts import Attempt
from workspace.core.errors import InputError
from workspace.core.phrasing import listed, percent
from workspace.tables.table import Table, Value, columns

SETTINGS = ("window", "stride")
METHOD = (
    "Each token counts once. Perplexities compare only under one tokenizer, and bits per byte under any. "
    "Overlap is the percentage of words in long sentences that are also in what the model was trained on "
    "here, and is unknown for other models, or without such sentences."
)
OF_CHAINS = "A Markov chain's tokens are words and sentence ends, with Kneser-Ney smoothing."


def held_out_of(models: Sequence[Reference]) -> list[Input]:
    """Of each source of those that were trained here."""
    sources = (source for model in models if model.trained for source in model.trained.sources.all())
    return [Input.of(corpus) for corpus in dict.fromkeys(source.held_out for source in sources) if corpus]


class Perplexity(Request):
    kind = "perplexity"

    texts: list[Input] = Field([], max_length=MAX_TEXTS)
    window: int | None = Field(
        None,
        ge=1,
        description="Tokens read at once. Default: the block size that the model was trained with.",
    )
    stride: int | None = Field(
        None, ge=1, description="Tokens between windows. Less gives more context. Default: the window."
    )

    @property
    def title(self) -> str:
        return f"Perplexity of {listed(self.labels, 3)} on {listed((text.label for text in self.texts), 3)}"

    def check(self) -> None:
        super().check()
        if not self.models:
            raise InputError("Name a model.")
        if not self.texts:
            raise InputError("Name a text to measure on. Only a model trained here has held-out text.")

    def run(self, attempt: Attempt) -> list[dict[str, Any]]:
        meter = Meter(attempt, len(self.models) * sum(text.words for text in self.texts))
        pairs = zip(self.labels, self.models, strict=True)
        return [row for label, model in pairs for row in self._measured(label, model, meter)]

    def _measured(self, label: str, model: Reference, meter: Meter) -> Iterator[dict[str, Any]]:
        meter.report(f"Loading {label}")
        with model.located() as name:
            measure = measurer_for(name, self.window, self.stride)
        for text in self.texts:
            advance = partial(meter.report, f"Scoring {text.label} under {label}")
            advance(0)
            found = measure(text.documents(), _prefix_for(text, model), advance)
            overlap = share_seen(text.texts(), fingerprints_of([model.trained])) if model.trained else None
            meter.done += text.words
            yield {"model": label, "corpus": text.label, "measured": asdict(found), "overlap": overlap}

    def as_json(self, result: Any) -> list[dict[str, Any]]:
        return [
            {
                "corpus": row["corpus"],
                "model": row["model"],
                "perplexity": found.perplexity,
                "bits_per_byte": found.bits_per_byte,
                "tokens": found.tokens,
                "window": found.window,
                "stride": found.stride,
                "overlap": row["overlap"],
            }
            for row in result
            for found in [Measured(**row["measured"])]
        ]

    def tables(self, result: Any) -> dict[str, Table]:
        found = self.as_json(result)
        shown = {"perplexity": partial(round, ndigits=2), "bits_per_byte": partial(round, ndigits=4)}
        rounding: dict[str, Any] = {**shown, "overlap": percent}
        rows: list[list[Value]] = [
            [
                rounding[key](value) if key in rounding and value is not None else value
                for key, value in row.items()
            ]
            for row in found
        ]
        notes = [METHOD, *[OF_CHAINS] * any(row["window"] is None for row in found), *self.warnings(result)]
        return {"perplexity": Table("Perplexity", columns(*found[0]), rows, notes)}

    def warnings(self, result: Any) -> list[str]:
        return [
            f"{percent(row['overlap'])}% of {row['corpus']} is in the training text of {row['model']}, "
            "which lowers its perplexity."
            for row in result
            if (row["overlap"] or 0) >= WARNED_FROM
        ]


def _prefix_for(text: Input, model: Reference) -> str:
    """A source's text is read as it was in training."""
    for source in model.trained.sources.all() if model.trained else ():
        if text.checksum in (source.corpus.checksum, source.held_out and source.held_out.checksum):
            return source.prefix
    return ""
