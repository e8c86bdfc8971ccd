"""This module holds what the commands that evaluate models share."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from modeling.evaluation.evaluations import delete_evaluation, request_of, start_evaluation, tables_of
from modeling.evaluation.inputs import Stash, open_stash
from modeling.evaluation.request import EvaluationRequest
from modeling.models import Evaluation
from worker.flags import add_device_argument
from worker.waiting import wait_for
from workspace.cli import base
from workspace.cli.flags import add_field, add_output, add_team, values_of
from workspace.core.errors import InputError
from workspace.core.phrasing import suggestion
from workspace.teams.access import find_team

MODEL = "trained here, a folder, or a name on the Hugging Face hub"
TEXT = "a file, a folder or a stored corpus"
SOURCES = ("model", "models", "also", "files", "frequency_corpus")  # options that may hold a path


def add_settings(parser: Any, kind: type[EvaluationRequest], default_format: str = "markdown") -> None:
    """Add the flags of one kind of evaluation, and those for the output, the device and the team."""
    for name in kind.settings:
        add_field(parser, name, kind.model_fields[name])
    add_output(parser, default_format)
    add_device_argument(parser)
    add_team(parser)
    parser.parse_args = parser.parse_intermixed_args  # so that a flag may stand between the files


class Command(base.Command):
    """This base command runs an evaluation and prints its result."""

    def inputs(self, options: Mapping[str, Any]) -> Sequence[Path]:
        return [*super().inputs(options), *map(Path, values_of(options, SOURCES))]

    def evaluate(
        self, build_request: Callable[[Stash], EvaluationRequest], options: dict[str, Any]
    ) -> Evaluation:
        """Start the evaluation that `build_request` returns, and wait for it. One that fails is deleted."""
        reading = options.get("text_column", "text"), options.get("encoding")
        with self.busy("Reading"), open_stash(find_team(options.get("team")), *reading) as stash:
            evaluation = start_evaluation(stash, build_request(stash))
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
        self, evaluation: Evaluation, table: str | None, file_format: str, output: Path | None
    ) -> None:
        """Print or write one of the evaluation's tables. JSON without a table gives the full result."""
        tables = tables_of(evaluation)
        if table and table not in tables:
            raise InputError(f'This evaluation has no table "{table}". {suggestion(table, tables)}')
        if file_format == "json" and not table:
            records = request_of(evaluation).as_json(evaluation.result)
            self.deliver((json.dumps(records, ensure_ascii=False, indent=1) + "\n").encode(), output)
        else:
            self.deliver_table(tables[table or next(iter(tables))], file_format, output)
