"""The share of each answer per system, over all conditions: Figures 2 and 3 of the GePpeTto paper."""

from textwrap import fill
from typing import Any

from annotation.analysis.percentages import Tally
from annotation.design.cells import POOLED
from workspace.figures import drawn


def draw_shares(tally: Tally, title: str, file_format: str) -> bytes:
    def draw(figure: Any) -> None:
        from matplotlib import colormaps

        axes = figure.subplots()
        width = 0.8 / len(tally.answers)
        for place, (answer, heading) in enumerate(tally.answers.items()):
            percents = [tally.share(system, POOLED, answer).percent(1) for system in tally.systems]
            bars = axes.bar(
                [index - 0.4 + width * (place + 0.5) for index in range(len(percents))],
                [percent or 0 for percent in percents],
                width * 0.92,
                label=heading,
                color=colormaps["cividis"](0.1 + 0.8 * place / max(len(tally.answers) - 1, 1)),
            )
            axes.bar_label(
                bars, ["" if percent is None else str(percent) for percent in percents], fontsize=8
            )
        names = [f"{fill(system, 18)}\nn = {tally.n(system, POOLED):,}" for system in tally.systems]
        axes.set_xticks(range(len(names)), names)
        axes.set(ylim=(0, 106), ylabel="% of judgements")
        axes.set_title(fill(title, 70), fontsize=10)
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))

    places = len(tally.systems) * (len(tally.answers) + 1)
    return drawn(draw, (min(max(6, 0.4 * places), 40), 3.8), file_format)
