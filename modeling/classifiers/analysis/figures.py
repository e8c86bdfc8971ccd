"""The paper's three figures."""

from itertools import cycle
from math import ceil
from textwrap import shorten
from typing import Any

import numpy as np

from modeling.classifiers.analysis.evidence import Evidence
from modeling.classifiers.analysis.outcomes import Results
from modeling.classifiers.analysis.statistics import confusion
from workspace.errors import InputError
from workspace.figures import drawn
from workspace.phrasing import percent

WINNER, RIVAL, OTHERS = "#00408c", "#d55e00", "#9a9a9a"
COUNTS_WITHIN = 25  # classes; beyond that a cell has no room for its number


def _short(label: str) -> str:
    return label if len(label) <= 24 else label[:23] + "…"


def _colour(evidence: Evidence, label: str) -> str:
    return {evidence.winner: WINNER, evidence.rival: RIVAL}.get(label, OTHERS)


def _title(evidence: Evidence) -> str:
    return shorten(f"{evidence.text.id}: {evidence.text.label}, identified as {evidence.winner}", 90)


def draw_losses(evidence: Evidence, file_format: str) -> bytes:
    """Figure 1: a text's loss under each class's model. Dots, as bars would have to start at zero."""

    def draw(figure: Any) -> None:
        axes, order = figure.subplots(), evidence.means.argsort(kind="stable")
        for row, place in enumerate(order):
            mean = evidence.means[place]
            axes.plot(
                mean,
                row,
                "o",
                color=_colour(evidence, evidence.classes[place]),
                markersize=9 if not row else 6,
            )
            axes.annotate(
                f"{mean:.4f}", (mean, row), (8, 0), textcoords="offset points", va="center", fontsize=9
            )
        axes.set_yticks(range(len(order)), [_short(evidence.classes[place]) for place in order])
        axes.set(ylim=(len(order) - 0.5, -0.5), xlabel="Mean token loss (nats): the lowest wins")
        axes.margins(x=0.15)
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.set_title(_title(evidence), fontsize=10)

    return drawn(draw, (6.5, 1.2 + 0.28 * len(evidence.classes)), file_format)


def draw_confusion(results: Results, file_format: str) -> bytes:
    """Figure 2: the runs side by side, each on the folds that it has finished."""
    if not results.outcomes:
        raise InputError("No run has finished a fold yet.")
    classes = [_short(label) for label in results.classes]
    side = min(2 + 0.32 * len(classes), 12)
    across = min(len(results.outcomes), 3 if len(classes) < 8 else 2)
    down = ceil(len(results.outcomes) / across)

    def draw(figure: Any) -> None:
        for number, outcome in enumerate(results.outcomes, 1):
            one, axes = results.compare(list(outcome.folds)), figure.add_subplot(down, across, number)
            counts = confusion(one.truth, one.predicted[outcome.title], len(classes))
            shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
            axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
            for (row, column), count in np.ndenumerate(counts) if len(classes) <= COUNTS_WITHIN else []:
                colour = "white" if shares[row, column] > 0.55 else "black"
                axes.text(column, row, count, ha="center", va="center", fontsize=8, color=colour)
            axes.set_xticks(
                range(len(classes)), classes, rotation=45, ha="right", rotation_mode="anchor", fontsize=8
            )
            axes.set_yticks(range(len(classes)), classes, fontsize=8)
            axes.set(xlabel="Predicted", ylabel="True")
            axes.spines[:].set_visible(False)
            axes.set_title(
                f"{outcome.title}: {percent(counts.trace() / counts.sum())}%\n{one.folds}", fontsize=10
            )

    return drawn(draw, (side * across, side * down), file_format)


def draw_running_losses(evidence: Evidence, file_format: str) -> bytes:
    """Figure 3: the mean loss so far, token by token. Below it, the same less the mean of all classes."""
    read = np.arange(1, len(evidence.losses) + 1)
    running = evidence.losses.cumsum(axis=0, dtype=np.float64) / read[:, None]
    gaps = running - running.mean(axis=1, keepdims=True)

    def draw(figure: Any) -> None:
        above, below = figure.subplots(2, sharex=True)
        dashes = cycle([":", "-.", (0, (5, 2)), (0, (1, 3)), (0, (6, 1, 1, 1, 1, 1))])
        greys = cycle(["#333333", "#777777", "#aaaaaa"])
        lines, order = [], evidence.means.argsort(kind="stable")
        for place in order:
            label = evidence.classes[place]
            style: Any = {"linestyle": next(dashes), "linewidth": 1, "color": next(greys)}
            if label in (evidence.winner, evidence.rival):
                wins = label == evidence.winner
                style = {
                    "linestyle": "-" if wins else "--",
                    "linewidth": 1.8,
                    "color": _colour(evidence, label),
                    "zorder": 3,
                }
            lines += above.plot(read, running[:, place], **style)
            below.plot(read, gaps[:, place], **style)
        # The first tokens swing so far that the rest would be flat.
        reach = 1.3 * np.abs(gaps[len(gaps) // 10 :]).max() or 1
        above.set(ylabel="Mean loss so far")
        below.set(ylabel="Less the classes' mean", xlabel="Tokens read", ylim=(-reach, reach))
        above.set_title(_title(evidence), fontsize=10)
        names = [_short(evidence.classes[place]) for place in order]
        figure.legend(lines[:20], names[:20], loc="outside right upper", frameon=False, fontsize=9)

    return drawn(draw, (8, 5), file_format)


TEXT_FIGURES = {"losses": draw_losses, "running": draw_running_losses}
