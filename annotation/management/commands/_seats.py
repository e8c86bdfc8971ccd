"""The action of `study` that removes seats."""

from typing import Any

from annotation import amending
from annotation.definition import find_study
from annotation.management.commands._actions import StudyActions


class SeatActions(StudyActions):
    def add_actions(self) -> None:
        super().add_actions()
        shrink = self._on_study(self.shrink)
        shrink.add_argument("seats", type=int, help="how many to remove")
        shrink.add_argument("--task", metavar="KIND", help="needed if the study has several")
        shrink.add_argument("--reason", default="", help="for the log")

    def shrink(self, slug: str, seats: int, task: str | None, reason: str, **options: Any) -> None:
        """Remove a task's last seats from an opened study, if nobody has sat in them."""
        study = find_study(slug)
        amending.remove_seats(study, seats, task, reason)
        self.say(amending.coverage_of(study, task))
