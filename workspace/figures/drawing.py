"""This module renders a figure to a file, and draws the ticks and legends that figures share."""

from collections.abc import Callable, Sequence
from io import BytesIO
from threading import Lock
from typing import Any

from workspace.figures.fonts import families, glyphs, missing_font_note, spelled_out
from workspace.figures.labels import Labels, wrapped

FIGURE_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}
DPI = 200
MOST_PIXELS = 40e6  # at four bytes each; a larger PNG gets a lower resolution
LONGEST_TITLE = 600  # characters
_drawing = Lock()  # matplotlib is not thread-safe


def drawn(
    draw: Callable[[Any], None], inches: tuple[float, float], file_format: str, title: str = ""
) -> bytes:
    """Call `draw` with a matplotlib figure, and return the file. The title adds to the height."""
    # Imported late, as it takes most of a second and few commands draw.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    style: Any = {"pdf.fonttype": 42, "axes.spines.top": False, "axes.spines.right": False}
    style["text.parse_math"] = False  # users' names and questions are text, not maths
    with _drawing, rc_context(style):
        figure = Figure(figsize=inches, layout="constrained")
        draw(figure)
        if title:
            cut = title if len(title) <= LONGEST_TITLE else title[:LONGEST_TITLE] + "…"
            _add_text(figure, figure.suptitle, cut, 10)
        _choose_fonts(figure)
        content = BytesIO()
        dpi = min(DPI, (MOST_PIXELS / figure.get_size_inches().prod()) ** 0.5)
        figure.savefig(content, format=file_format, dpi=dpi)
    return content.getvalue()


def _add_text(figure: Any, place: Callable[..., Any], text: str, points: float) -> None:
    """Wrap a text to the figure's width, and make the figure taller by as much as it takes."""
    text = wrapped(text, 0.93 * figure.get_figwidth(), points)
    place(text, fontsize=points)
    figure.set_figheight(figure.get_figheight() + Labels([text], points).height)


def _choose_fonts(figure: Any) -> None:
    """Give each text the fonts that it needs, and add a note if a font is missing."""
    from matplotlib import rcParams
    from matplotlib.text import Text

    texts = [text for text in figure.findobj(Text) if text.get_text()]
    for text in texts:
        text.set_text(spelled_out(text.get_text()))
        if not text.get_text().isascii():
            text.set_fontfamily(families(text.get_text()))
            # As Type 42, matplotlib would declare any font to be TrueType, and strict viewers then fail.
            if not all(glyph.is_truetype for glyph in glyphs(text.get_text())):
                rcParams["pdf.fonttype"] = 3
    if note := missing_font_note(text.get_text() for text in texts):
        _add_text(figure, figure.supxlabel, note, 8)


def name_ticks(axis: Any, names: Labels, **style: Any) -> None:
    """Put the names at 0, 1, 2 and so on: from left to right, or from top to bottom."""
    axis.set_ticks(range(len(names.texts)), names.texts, fontsize=names.points, **style)
    if axis.axis_name == "x":
        axis.axes.set_xlim(-0.5, len(names.texts) - 0.5)
    else:
        axis.axes.set_ylim(len(names.texts) - 0.5, -0.5)


def legend_inches(names: Labels) -> tuple[float, float]:
    """Return the width and the height that `add_legend` needs."""
    heights = (Labels([text], names.points).height + names.points / 144 for text in names.texts)
    return names.width + 0.7, sum(heights) + 0.3


def add_legend(axes: Any, handles: Sequence[Any], names: Labels) -> None:
    """Put a legend to the right of the axes. Names given this way may start with "_"."""
    axes.legend(
        handles, names.texts, fontsize=names.points, frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
    )
