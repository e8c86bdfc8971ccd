"""This module plans the windows through which a model reads a text that is longer than its context."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    """In a window the model reads ids[start:end], and predicts each next id.

    Only the last `counted` predictions count.
    """

    start: int
    end: int
    counted: int


def windows(predictions: int, size: int, stride: int) -> list[Window]:
    """Return windows that count each prediction exactly once.

    After the first window, every prediction has at least `size - stride` ids before it.
    """
    if not 0 < stride <= size:
        raise ValueError("The stride must be from 1 to the window's size.")
    planned: list[Window] = []
    done = 0
    while done < predictions:
        end = min(done + (stride if planned else size), predictions)
        planned.append(Window(max(end - size, 0), end, end - done))
        done = end
    return planned
