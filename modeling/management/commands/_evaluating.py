"""What the commands that evaluate models share."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from modeling.evaluation.evaluations import delete_evaluation, request_of, start_evaluation, tables_of
from modeling.evaluation.inputs import Stash, stashing
from modeling.evaluation.request import Request
from modeling.models import Evaluation
from worker.options import add_device_argument
from worker.waiting import wait_for
from workspace.cli import base
from workspace.cli.flags import add_field, add_output, add_team
from workspace.core.errors import InputError
from workspace.core.phrasing import suggestion
from workspace.teams.access import find_team

MODEL = "trained here, a folder, or a name on the Hugging Face hub"
TEXT = "a file, a folder or a stored corpus"
SOURCES = ("model", "models", "also", "files", "frequency_corpus")  # options that may hold a path


def add_settings(parser: Any, kind: type[Request], names: Iterable[str], usual: str = "markdown") -> None:
    for name in names:
        add_field(parser, name, kind.model_fields[name])
    add_output(parser, usual)
    add_device_argument(parser)
    add_team(parser)
    parser.parse_args = parser.parse_intermixed_args  # so that a flag may stand between the files


class Command(base.Command):
    def inputs(self, options: Mapping[str, Any]) -> Sequence[Path]:
        return [*super().inputs(options), *map(Path, base.values_of(options, SOURCES))]

    def evaluate(self, ask: Callable[[Stash], Request], options: dict[str, Any]) -> Evaluation:
        """One that doesn't finish is not kept."""
        reading = options.get("text_column", "text"), options.get("encoding")
        with self.busy("Reading"), stashing(find_team(options.get("team")), *reading) as stash:
            evaluation = start_evaluation(stash, ask(stash))
        try:
            wait_for(evaluation.job)
        except BaseException:
            delete_evaluation(evaluation)
            raise
        evaluation.refresh_from_db()
        for warning in request_of(evaluation).warnings(evaluation.result):
            self.say(f"Warning: {warning}")
        return evaluation

    def deliver_result(
        self, evaluation: Evaluation, table: str | None, chosen: str, output: Path | None
    ) -> None:
        tables = tables_of(evaluation)
        if table and table not in tables:
            raise InputError(f'This evaluation has no table "{table}". {suggestion(table, tables)}')
        if chosen == "json" and not table:
            found = request_of(evaluation).as_json(evaluation.result)
            self.deliver((json.dumps(found, ensure_ascii=False, indent=1) + "\n").encode(), output)
        else:
            self.deliver_table(tables[table or next(iter(tables))], chosen, output)
