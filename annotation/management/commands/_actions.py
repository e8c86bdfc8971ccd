from argparse import ArgumentParser
from collections.abc import Callable

from workspace.cli.base import CommandGroup


class StudyActions(CommandGroup):
    """Some of the actions of `study`. Each subclass calls `super().add_actions()`."""

    def add_actions(self) -> None:
        pass

    def _on_study(self, method: Callable[..., None]) -> ArgumentParser:
        parser = self.action(method)
        parser.add_argument("slug")
        return parser
