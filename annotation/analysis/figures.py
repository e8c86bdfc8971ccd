"""The share of each answer per system, over all conditions: Figures 2 and 3 of the GePpeTto paper."""

from io import BytesIO
from textwrap import fill
from threading import Lock

from annotation.analysis.percentages import Tally
from annotation.design.cells import POOLED

FIGURE_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}
_drawing = Lock()  # matplotlib is not thread-safe


def draw_shares(tally: Tally, title: str, file_format: str) -> bytes:
    # Imported late, as it takes most of a second and few commands draw.
    from matplotlib import colormaps, rc_context
    from matplotlib.figure import Figure

    # Users' names and questions are text, not maths.
    with _drawing, rc_context({"text.parse_math": False, "pdf.fonttype": 42}):
        bars = len(tally.systems) * (len(tally.answers) + 1)
        figure = Figure(figsize=(min(max(6, 0.4 * bars), 40), 3.8), layout="constrained")
        axes = figure.subplots()
        width = 0.8 / len(tally.answers)
        for place, (answer, heading) in enumerate(tally.answers.items()):
            percents = [tally.share(system, POOLED, answer).percent(1) for system in tally.systems]
            drawn = axes.bar(
                [index - 0.4 + width * (place + 0.5) for index in range(len(percents))],
                [percent or 0 for percent in percents],
                width * 0.92,
                label=heading,
                color=colormaps["cividis"](0.1 + 0.8 * place / max(len(tally.answers) - 1, 1)),
            )
            axes.bar_label(
                drawn, ["" if percent is None else str(percent) for percent in percents], fontsize=8
            )
        names = [f"{fill(system, 18)}\nn = {tally.n(system, POOLED):,}" for system in tally.systems]
        axes.set_xticks(range(len(names)), names)
        axes.set(ylim=(0, 106), ylabel="% of judgements")
        axes.set_title(fill(title, 70), fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        content = BytesIO()
        figure.savefig(content, format=file_format, dpi=200)
    return content.getvalue()
