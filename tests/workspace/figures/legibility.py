"""Names that are hard to draw, and what a legible figure must satisfy."""

import warnings
from itertools import combinations
from unittest.mock import patch

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

STEM = "organisation/Very-Large-Language-Model"
NAMES = {
    "short": ["gold", "_model", "baseline"],
    "long": [f"{STEM}-{size}-Instruct-Turbo" for size in ("8B", "70B", "405B")],
    "unbroken": ["W" * 150 + middle + "m" * 150 + end for middle, end in ("aa", "ab", "ba")],
    "scripts": [
        "模型甲乙丙" * 8,
        "日本語のモデル",
        "한국어 모델",
        "نموذج عربي",
        "מודל",
        "हिन्दी ภาษาไทย 🦙👩‍💻",
    ],
    "many": [f"{STEM}-{number}" for number in range(22)],
}
TITLE = "Which of these texts reads as if a person had written it? 哪一个更自然 " * 4


def figure_of(draw, *arguments, file_format="svg"):
    """Return the figure that is saved. Missing glyphs and collapsed layouts warn, and so fail."""
    with (
        patch.object(Figure, "savefig", autospec=True, side_effect=Figure.savefig) as save,
        warnings.catch_warnings(action="error", category=UserWarning),
    ):
        draw(*arguments, file_format)
    return save.call_args.args[0]


def assert_legible(figure):
    """Check that the plots have room, and that texts are distinct, apart and inside the figure."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw_without_rendering()  # an SVG leaves some texts placed for its own resolution
    assert sum(axes.get_position().size.prod() for axes in figure.axes) > 0.12
    assert all(axes.bbox.width / figure.dpi > 1.5 for axes in figure.axes)
    texts = list(figure.texts)
    for legend in filter(None, [*figure.legends, *(axes.get_legend() for axes in figure.axes)]):
        assert len({text.get_text() for text in legend.texts}) == len(legend.texts)
        texts += legend.texts
    for axes in figure.axes:
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label]
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = [tick.label1 for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
            ticks = [text for text in ticks if text.get_visible()]
            assert len({text.get_text() for text in ticks}) == len(ticks)
            texts += ticks
    boxes = [(text, text.get_window_extent(renderer)) for text in texts if text.get_text()]
    for text, box in boxes:
        assert all(figure.bbox.padded(2).contains(*corner) for corner in box.corners()), text
    for (one, box), (other, other_box) in combinations(boxes, 2):
        are_slanted = one.get_rotation() == other.get_rotation() == 45  # their boxes are mostly empty
        assert are_slanted or not box.overlaps(other_box), (one, other)
