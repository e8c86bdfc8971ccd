"""Checkpoints let an interrupted part end exactly as an uninterrupted one would."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from time import monotonic
from typing import Any, Protocol, runtime_checkable

import numpy as np

from modeling.classifiers.methods.method import Model
from worker.stopping import Terminated, deferring_termination
from worker.timing import CHECKPOINT_SECONDS

STATE, SCORES = "state.safetensors", "scores.npz"
Arrays = dict[str, Any]


@runtime_checkable
class Resumable(Protocol):
    """A resumable model can stop between steps. Any other starts its part again."""

    def save_state(self, path: Path) -> None:
        """Write the state of training to a file."""

    def load_state(self, path: Path) -> None:
        """Read that state before `train`, which then yields for finished epochs without training them."""


class Checkpoints(Protocol):
    """This is the place where one part's checkpoints are kept."""

    def last(self) -> AbstractContextManager[Path | None]:
        """Open the folder of the last checkpoint, or give None if there is none."""

    def new(self) -> AbstractContextManager[Path]:
        """Open an empty folder, which replaces the last checkpoint when the block ends."""


@contextmanager
def resuming(model: Model, scores: Arrays, checkpoints: Checkpoints | None) -> Iterator[Callable[[], None]]:
    """Restore the model and its earlier epochs' scores, and yield a function to call between steps.

    That saves a checkpoint from time to time, and on SIGTERM, after which it raises `Terminated`.
    """
    if checkpoints is None or not isinstance(model, Resumable):
        yield lambda: None
        return
    with checkpoints.last() as folder:
        if folder:
            model.load_state(folder / STATE)
            with np.load(folder / SCORES) as earlier:
                scores |= earlier
    saved_at = monotonic()

    def between_steps() -> None:
        nonlocal saved_at
        if stop.is_asked or monotonic() - saved_at > CHECKPOINT_SECONDS:
            with checkpoints.new() as folder:
                model.save_state(folder / STATE)
                np.savez(folder / SCORES, **scores)
            if stop.is_asked:
                raise Terminated
            saved_at = monotonic()

    with deferring_termination() as stop:
        yield between_steps
