"""The actions of `study` that run a study with outside subjects."""

from annotation.management.commands._actions import StudyActions


class RunningActions(StudyActions):
    def add_actions(self) -> None:
        super().add_actions()
