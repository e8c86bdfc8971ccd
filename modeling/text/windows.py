"""Reading a text that is longer than a model's context."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    """The model reads ids[start:end] and predicts the next id at each. Only the last `counted` count."""

    start: int
    end: int
    counted: int


def windows(predictions: int, size: int, stride: int) -> list[Window]:
    """Each prediction counts once. After the first window, it has at least `size - stride` ids before it."""
    if not 0 < stride <= size:
        raise ValueError("The stride must be from 1 to the window's size.")
    found: list[Window] = []
    done = 0
    while done < predictions:
        end = min(done + (stride if found else size), predictions)
        found.append(Window(max(end - size, 0), end, end - done))
        done = end
    return found
