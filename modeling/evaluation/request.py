"""This module defines what every kind of evaluation provides."""

from abc import abstractmethod
from typing import Any, ClassVar

from pydantic import Field

from modeling.training.references import Reference
from worker.attempts import Attempt
from worker.models import Queue
from workspace.core.errors import InputError
from workspace.fields import SpecPart
from workspace.tables.table import Table, columns

MAX_MODELS, MAX_TEXTS = 12, 200


class EvaluationRequest(SpecPart):
    """A request holds what a user asked to evaluate. Its subclass does the work and builds the tables."""

    kind: ClassVar[str]
    settings: ClassVar[tuple[str, ...]]  # the fields that become flags and form inputs
    is_interactive: ClassVar[bool] = False
    needs_model: ClassVar[bool] = True

    models: list[Reference] = Field([], max_length=MAX_MODELS)

    @property
    @abstractmethod
    def title(self) -> str:
        """Return the title of the evaluation's job."""

    @property
    def queue(self) -> Queue:
        return Queue.CPU if all(model.is_chain for model in self.models) else Queue.GPU

    @property
    def labels(self) -> list[str]:
        """Return the models' short names, or the full names of those that share a short one."""
        short = [model.label for model in self.models]
        return [model.name if short.count(model.label) > 1 else model.label for model in self.models]

    def check(self) -> None:
        """Refuse a request that its job would fail on, before the job is queued."""
        if self.needs_model and not self.models:
            raise InputError("Name a model.")
        if twice := [model for model in self.models if self.models.count(model) > 1]:
            raise InputError(f'The model "{twice[0].label}" is named twice.')

    @abstractmethod
    def run(self, attempt: Attempt) -> Any:
        """Do the evaluation, and return its result as JSON data."""

    @abstractmethod
    def tables(self, result: Any) -> dict[str, Table]:
        """Build the result's tables by name. The first is the main one."""

    @abstractmethod
    def as_json(self, result: Any) -> list[dict[str, Any]]:
        """Return the result as the records that `--format json` prints."""

    def warnings(self, result: Any) -> list[str]:
        """Return the warnings that a reader of the result should see."""
        return []


def table_of(title: str, records: list[dict[str, Any]], notes: list[str]) -> Table:
    """Build a table with a row for each record, and a column for each of the records' keys."""
    return Table(title, columns(*records[0]), [list(record.values()) for record in records], notes)
