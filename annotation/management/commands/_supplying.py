"""The actions of `study` that bring continuations from elsewhere."""

from annotation.management.commands._actions import StudyActions


class SupplyingActions(StudyActions):
    def add_actions(self) -> None:
        super().add_actions()
