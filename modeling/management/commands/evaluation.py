"""The `evaluation` command lists, exports and deletes evaluations."""

from pathlib import Path
from typing import Any

from modeling.evaluation.evaluations import delete_evaluation, figure_of, find_evaluation
from modeling.management.commands import _evaluating
from modeling.models import Evaluation
from workspace.cli.base import CommandGroup
from workspace.cli.flags import add_figure_output, add_output, figure_format, table_format


class Command(CommandGroup, _evaluating.Command):
    help = "List, export and delete the results of perplexity, profile and generate."

    def add_actions(self) -> None:
        self.action(self.list)
        export, figure, delete = self.action(self.export), self.action(self.figure), self.action(self.delete)
        for parser in (export, figure, delete):
            parser.add_argument("number", type=int)
        export.add_argument("--table", help="of a profile: profile, features, pos or sentences")
        add_output(export, "csv")
        add_figure_output(figure)

    def list(self, **options: Any) -> None:
        """List the evaluations, the latest first."""
        for row in Evaluation.objects.values_list("pk", "job__state", "job__title"):
            self.stdout.write("\t".join(map(str, row)))

    def export(
        self, number: int, table: str | None, format: str | None, output: Path | None, **options: Any
    ) -> None:
        """Print a table, or write it to a file."""
        self.deliver_result(find_evaluation(number), table, table_format(format, output), output)

    def figure(self, number: int, format: str | None, output: Path | None, **options: Any) -> None:
        """Draw a profile."""
        file_format = figure_format(format, output)
        self.deliver(figure_of(find_evaluation(number), file_format), output, binary=file_format != "svg")

    def delete(self, number: int, **options: Any) -> None:
        """Delete an evaluation, and stop its job."""
        delete_evaluation(find_evaluation(number))
