"""A trained model's tables and curves."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from modeling.inference.perplexity import Measured
from modeling.models import Source, TrainedModel
from modeling.text.overlap import WARNED_FROM
from workspace.core.phrasing import pairs, percent
from workspace.figures.drawing import drawn
from workspace.tables.table import Table, Value, columns

Curve = tuple[str, tuple[tuple[int, float], ...]]


def sources_table(model: TrainedModel, sources: Sequence[Source] = ()) -> Table:
    rows: list[list[Value]] = []
    sources = sources or list(model.sources.select_related("corpus", "held_out"))
    for source in sources:
        found = source.measured and Measured(**source.measured)
        rows.append(
            [
                *(source.corpus.name, source.prefix, source.corpus.words),
                source.held_out.words if source.held_out else None,
                source.tokens,
                *((round(found.perplexity, 2), round(found.bits_per_byte, 4)) if found else (None, None)),
            ]
        )
    header = columns(
        "source", "prefix", "words", "held_out_words", "training_tokens", "perplexity", "bits_per_byte"
    )
    leaks = [
        f"Warning: {percent(share)}% of the held-out text of {source} also occurs in the training text of "
        "the model or its base, which lowers its perplexity."
        for source in sources
        if (share := source.overlap or 0) >= WARNED_FROM
    ]
    credits = [f"{source}: {source.corpus.credit}" for source in sources if source.corpus.credit]
    return Table(
        f"Sources of {model}, and its perplexity on their held-out text", header, rows, leaks + credits
    )


def settings_table(model: TrainedModel) -> Table:
    settings = model.settings.model_dump(exclude_none=True, exclude={"main_address"})
    if "base" in settings and settings["base"].startswith("/"):
        settings["base"] = settings["base"].rpartition("/")[2]
    sizes = {f"{name} in the model": number for name, number in sorted(model.facts.items())}
    rows: list[list[Value]] = [[name, str(value)] for name, value in (settings | sizes).items()]
    stints = [
        f"From step {stint['from step']:,}: {pairs(dict(sorted(stint.items())) | {'from step': None})}."
        for stint in model.stints
    ]
    return Table(f"Settings of {model}", columns("setting", "value"), rows, stints)


def losses_table(model: TrainedModel) -> Table:
    names = [f"held out: {source}" for source in model.sources.all()]
    rows: list[list[Value]] = [
        [point.step, round(point.loss, 4), *([round(x, 4) for x in point.held_out] or [None] * len(names))]
        for point in model.points.defer("samples")
    ]
    note = "In nats per token. Held-out losses are over a fixed sample of blocks, at each checkpoint."
    return Table(f"Losses of {model}", columns("step", "training", *names), rows, [note])


def samples_table(model: TrainedModel) -> Table:
    rows: list[list[Value]] = [
        [p.step, *pair] for p in model.points.exclude(samples=[]) for pair in p.samples
    ]
    return Table(f"Samples of {model}", columns("step", "prompt", "continuation"), rows)


TABLES = {
    "sources": sources_table,
    "settings": settings_table,
    "losses": losses_table,
    "samples": samples_table,
}


def draw_curves(model: TrainedModel, file_format: str) -> bytes:
    table = losses_table(model)
    rows: Sequence[Any] = table.rows
    curves = tuple(
        (name, tuple((row[0], row[place]) for row in rows if row[place] is not None))
        for place, name in enumerate(table.names)
    )
    return _drawn(curves[1:], model.settings_data.get("steps", 1), file_format)


@lru_cache(maxsize=8)  # a page that watches training asks again and again
def _drawn(curves: tuple[Curve, ...], steps: int, file_format: str) -> bytes:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for place, (name, points) in enumerate(curves):
            style = {"marker": "o", "markersize": 3} if place else {"color": "#888888", "linewidth": 1}
            axes.plot([step for step, _ in points], [loss for _, loss in points], label=name, **style)
        axes.set(xlabel="Step", ylabel="Loss, in nats per token", xlim=(0, steps * 1.01))
        axes.legend(frameon=False)

    return drawn(draw, (7.5, 3.6), file_format)
