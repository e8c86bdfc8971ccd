from collections.abc import Sequence

from annotation.analysis.reader import KindReader
from annotation.tasks.kind import TaskKind
from annotation.tasks.rating.scoring import MOST_POINTS, Rating, RatingOptions, read_number, written
from workspace.errors import InputError


class AsFound(Rating):
    """A file doesn't say where its scale ends."""

    def __init__(self, scale: str, ends: tuple[float, float]) -> None:
        super().__init__(RatingOptions.model_validate({"scale": scale}))
        self._ends = ends

    @property
    def ends(self) -> tuple[float, float]:
        return self._ends

    def legend(self, machine_answer: str, wording: dict[str, str]) -> str:
        if self.options.scale == "magnitude":
            return super().legend(machine_answer, wording)
        return "The scale is taken to run from {} to {}.".format(*map(written, self.ends))


class Reader(KindReader):
    kind = "rating"

    def read(self, text: str, systems: int) -> str:
        answer = written(read_number(text))
        if self.scale == "magnitude" and float(answer) <= 0:
            raise ValueError("is not above 0, as a magnitude is")
        return answer

    def rules(self, answers: Sequence[str]) -> TaskKind:
        values = [*map(float, answers)] or [1.0]
        low, high = min(*values, 1), max(*values, 2)
        has_points = all(value.is_integer() for value in values) and high - low < MOST_POINTS
        if self.scale == "likert" and not has_points:
            raise InputError(f"A Likert scale has whole numbers, and at most {MOST_POINTS} points.")
        scale = self.scale or ("likert" if has_points else "slider")
        return AsFound(
            scale, (low, high) if scale == "likert" else (min(low, 0), max(values) if max(values) > 0 else 1)
        )
