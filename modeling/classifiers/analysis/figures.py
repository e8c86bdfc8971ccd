"""This module draws the identification paper's three figures.

They show a text's losses, the confusion matrices, and running losses.
"""

from itertools import cycle
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np

from modeling.classifiers.analysis.evidence import Evidence
from modeling.classifiers.analysis.outcomes import Results
from modeling.classifiers.analysis.statistics import confusion
from workspace.core.rounding import percent
from workspace.figures.drawing import drawn, legend_inches, name_ticks
from workspace.figures.labels import labels, wrapped

if TYPE_CHECKING:  # matplotlib is imported only when a figure is drawn
    from matplotlib.figure import Figure

WINNER, RIVAL, OTHERS = "#00408c", "#d55e00", "#9a9a9a"
COUNTS_WITHIN = 25  # classes; beyond that a cell has no room for its number
MOST_IN_LEGEND = 20  # classes
NAME_WIDTH = 2.6  # inches


def _colour(evidence: Evidence, label: str) -> str:
    return {evidence.winner: WINNER, evidence.rival: RIVAL}.get(label, OTHERS)


def _title(evidence: Evidence) -> str:
    return f"{evidence.text.id}: {evidence.text.label}, identified as {evidence.winner}"


def draw_losses(evidence: Evidence, file_format: str) -> bytes:
    """Draw Figure 1, a text's loss under each class's model, as dots: bars would have to start at zero."""
    order = evidence.means.argsort(kind="stable")
    names = labels((evidence.classes[place] for place in order), NAME_WIDTH, 10)

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        for row, place in enumerate(order):
            mean, colour = evidence.means[place], _colour(evidence, evidence.classes[place])
            axes.plot(mean, row, "o", color=colour, markersize=6 if row else 9)
            shown = f"{mean:.4f}"
            axes.annotate(shown, (mean, row), (8, 0), textcoords="offset points", va="center", fontsize=9)
        name_ticks(axes.yaxis, names)
        axes.set_xlabel("Mean token loss (nats): the lowest wins")
        axes.margins(x=0.15)
        axes.ticklabel_format(axis="x", useOffset=False)

    size = max(6.5, names.width + 5), 1 + (names.height + 0.1) * len(order)
    return drawn(draw, size, file_format, _title(evidence))


def draw_confusion(results: Results, file_format: str) -> bytes:
    """Draw Figure 2, the runs' confusion matrices side by side, each on the folds that it has finished."""
    results.require_outcomes()
    classes, names = results.classes, labels(results.classes, NAME_WIDTH, 8)
    cell = max(0.32 if len(classes) <= COUNTS_WITHIN else 0, names.height + 0.06)
    side = max(cell * len(classes), 1.8)
    # Slanted names are easier to read, but need more room between them.
    slant = 45 if side / len(classes) > 1.5 * names.height else 90
    titles = labels((outcome.title for outcome in results.outcomes), side - 0.1, 10)
    width, height = side + names.width + 0.6, side + names.width + titles.height + 0.8
    across = min(len(results.outcomes), 3 if width < 4.5 else 2 if width < 8 else 1)
    down = ceil(len(results.outcomes) / across)

    def draw(figure: "Figure") -> None:
        for number, (outcome, title) in enumerate(zip(results.outcomes, titles.texts, strict=True), 1):
            comparison, axes = results.compare(list(outcome.folds)), figure.add_subplot(down, across, number)
            counts = confusion(comparison.truth, comparison.predicted[outcome.title], len(classes))
            shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
            axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
            for (row, column), count in np.ndenumerate(counts) if len(classes) <= COUNTS_WITHIN else []:
                colour = "white" if shares[row, column] > 0.55 else "black"
                axes.text(column, row, str(count), ha="center", va="center", fontsize=8, color=colour)
            name_ticks(axes.xaxis, names, rotation=slant, rotation_mode="xtick")
            name_ticks(axes.yaxis, names)
            axes.set(xlabel="Predicted", ylabel="True")
            axes.spines[:].set_visible(False)
            accuracy = f"{percent(counts.trace() / counts.sum())}%, {comparison.folds}"
            axes.set_title(f"{title}\n{wrapped(accuracy, side, 10)}", fontsize=10)

    return drawn(draw, (width * across, height * down), file_format)


def draw_running_losses(evidence: Evidence, file_format: str) -> bytes:
    """Draw Figure 3, the mean loss so far at each token, above the same less the mean of all classes."""
    read = np.arange(1, len(evidence.losses) + 1)
    running = evidence.losses.cumsum(axis=0, dtype=np.float64) / read[:, None]
    gaps = running - running.mean(axis=1, keepdims=True)
    order = evidence.means.argsort(kind="stable")
    names = labels((evidence.classes[place] for place in order[:MOST_IN_LEGEND]), NAME_WIDTH, 9)

    def draw(figure: "Figure") -> None:
        above, below = figure.subplots(2, sharex=True)
        dashes = cycle([":", "-.", (0, (5, 2)), (0, (1, 3)), (0, (6, 1, 1, 1, 1, 1))])
        greys = cycle(["#333333", "#777777", "#aaaaaa"])
        lines = []
        for place in order:
            label = evidence.classes[place]
            style: Any = {"linestyle": next(dashes), "linewidth": 1, "color": next(greys)}
            if label in (evidence.winner, evidence.rival):
                dash = "-" if label == evidence.winner else "--"
                style = {"linestyle": dash, "linewidth": 1.8, "color": _colour(evidence, label), "zorder": 3}
            lines += above.plot(read, running[:, place], **style)
            below.plot(read, gaps[:, place], **style)
        # The first tokens swing so far that the rest would be flat.
        limit = 1.3 * np.abs(gaps[len(gaps) // 10 :]).max() or 1
        above.set(ylabel="Mean loss so far")
        below.set(ylabel="Less the classes' mean", xlabel="Tokens read", ylim=(-limit, limit))
        listed = lines[:MOST_IN_LEGEND]
        figure.legend(listed, names.texts, loc="outside right lower", frameon=False, fontsize=names.points)

    width, height = legend_inches(names)
    return drawn(draw, (6.7 + width, max(4.8, height)), file_format, _title(evidence))


TEXT_FIGURES = {"losses": draw_losses, "running": draw_running_losses}
