"""Figures with 95% intervals. Lightness, hatching and shape tell things apart, so hue is never needed."""

from collections.abc import Callable
from itertools import cycle
from textwrap import fill, shorten
from typing import Any

from annotation.analysis.estimates import Estimate
from annotation.analysis.measures import LeftOut
from annotation.analysis.percentages import Tally
from annotation.analysis.results import Result
from annotation.design.cells import POOLED
from workspace.figures import drawn

HATCHES = ("", "//", "..", "xx", "\\\\", "oo")
MARKERS = "os^vP<X>"
WHISKERS = "Whiskers are 95% intervals."


def _shade(place: int, count: int) -> Any:
    from matplotlib import colormaps

    return colormaps["cividis"](0.3 + 0.65 * place / max(count - 1, 1))


def _reach(one: Estimate) -> list[list[float]] | None:
    if one.value is None or one.low is None or one.high is None:
        return None
    return [[max(one.value - one.low, 0)], [max(one.high - one.value, 0)]]


def draw_shares(tally: Tally, title: str, file_format: str) -> bytes:
    """Each answer's share per system, over all conditions: Figures 2 and 3 of the GePpeTto paper."""
    if not tally.answers:
        raise LeftOut("the answers are not a few fixed ones")

    def draw(figure: Any) -> None:
        axes, width = figure.subplots(), 0.8 / len(tally.answers)
        for place, ((answer, heading), hatch) in enumerate(zip(tally.answers.items(), cycle(HATCHES))):
            percents = [tally.share(system, POOLED, answer).percent(1) for system in tally.systems]
            middles = [index - 0.4 + width * (place + 0.5) for index in range(len(percents))]
            style = {"color": _shade(place, len(tally.answers)), "edgecolor": "0.25", "linewidth": 0.5}
            axes.bar(middles, [p or 0 for p in percents], width * 0.92, label=heading, hatch=hatch, **style)
            for middle, percent, system in zip(middles, percents, tally.systems, strict=True):
                if ends := tally.intervals.get((system, POOLED, answer)):
                    axes.plot([middle, middle], ends, color="black", marker="_", linewidth=1.2, clip_on=False)
                if percent is not None:  # in a row of their own: on a whisker they would read as its end
                    axes.text(middle, 103, str(percent), ha="center", fontsize=8)
        names = [f"{fill(system, 18)}\nn = {tally.n(system, POOLED):,}" for system in tally.systems]
        axes.set_xticks(range(len(names)), names)
        axes.set(ylim=(0, 110), yticks=range(0, 101, 20), ylabel="% of judgements")
        axes.set_title(fill(title, 70), fontsize=10)
        axes.set_xlabel(
            WHISKERS if tally.intervals else "Too few subjects or items for intervals.", fontsize=8
        )
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))

    places = len(tally.systems) * (len(tally.answers) + 1)
    return drawn(draw, (min(max(6, 0.4 * places), 40), 3.8), file_format)


def draw_scores(of: Result, title: str, file_format: str) -> bytes:
    """The main measure, by system and condition."""
    statistics = of.statistics
    systems, conditions = (
        statistics.ordered,
        of.tally.with_pooled if len(statistics.conditions) > 1 else [POOLED],
    )

    def draw(figure: Any) -> None:
        axes, step = figure.subplots(), 0.7 / len(conditions)
        for place, (condition, marker) in enumerate(zip(conditions, cycle(MARKERS))):
            style = {"marker": marker, "markerfacecolor": _shade(place, len(conditions)), "color": "black"}
            style |= (
                {"marker": "D", "markerfacecolor": "black", "markersize": 3.5} if condition == POOLED else {}
            )
            axes.plot([], [], linestyle="", label=fill(condition, 18), **style)
            for index, system in enumerate(systems):
                if (one := statistics.overall(system, condition)).value is not None:
                    middle = index - 0.35 + step * (place + 0.5)
                    axes.errorbar(middle, one.value, _reach(one), linewidth=1, clip_on=False, **style)
        axes.set_xticks(range(len(systems)), [fill(system, 18) for system in systems])
        axes.set(xlim=(-0.5, len(systems) - 0.5), ylim=statistics.scale)
        axes.set_ylabel(fill(statistics.measure.heading, 35))
        axes.set_title(fill(title, 70), fontsize=10)
        axes.set_xlabel(WHISKERS, fontsize=8)
        axes.grid(axis="y", color="0.9")
        if len(conditions) > 1:  # named outright, as matplotlib hides labels that start with "_"
            lines = [line for line in axes.lines if not len(line.get_xdata())]
            axes.legend(
                lines,
                [line.get_label() for line in lines],
                frameon=False,
                loc="upper left",
                bbox_to_anchor=(1, 1),
            )

    return drawn(draw, (min(max(6, 0.3 * len(systems) * (len(conditions) + 2)), 40), 3.8), file_format)


def draw_pairs(of: Result, title: str, file_format: str) -> bytes:
    statistics, pairs = of.statistics, of.statistics.pairs

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.axvline(statistics.no_difference, color="0.5", linestyle="--", linewidth=1)
        for place, one in enumerate(pairs.values()):
            if one.estimate.value is not None:
                style = {
                    "marker": "o",
                    "color": "black",
                    "markerfacecolor": "black" if one.is_clear else "white",
                }
                axes.errorbar(one.estimate.value, place, xerr=_reach(one.estimate), linewidth=1, **style)
        axes.set_yticks(
            range(len(pairs)),
            [" against ".join(shorten(s, 40, placeholder="…") for s in pair) for pair in pairs],
        )
        axes.set_ylim(len(pairs) - 0.5, -0.5)
        axes.set_xlabel(
            f"{statistics.pair_measure.heading}\n{WHISKERS} Filled: significant after Holm's correction.",
            fontsize=8,
        )
        figure.suptitle(fill(title, 70), fontsize=10)

    return drawn(draw, (7, min(1.6 + 0.3 * len(pairs), 60)), file_format)


PLOTS: dict[str, Callable[[Result, str, str], bytes]] = {
    "shares": lambda of, title, file_format: draw_shares(of.tally, title, file_format),
    "scores": draw_scores,
    "pairs": draw_pairs,
}
