"""What every figure is drawn on."""

from collections.abc import Callable
from io import BytesIO
from threading import Lock
from typing import Any

FIGURE_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}
_drawing = Lock()  # matplotlib is not thread-safe


def drawn(draw: Callable[[Any], None], inches: tuple[float, float], file_format: str) -> bytes:
    """Calls `draw` with a matplotlib figure."""
    # Imported late, as it takes most of a second and few commands draw.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Users' names and questions are text, not maths.
    style: Any = {
        "text.parse_math": False,
        "pdf.fonttype": 42,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with _drawing, rc_context(style):
        figure = Figure(figsize=inches, layout="constrained")
        draw(figure)
        content = BytesIO()
        figure.savefig(content, format=file_format, dpi=200)
    return content.getvalue()
