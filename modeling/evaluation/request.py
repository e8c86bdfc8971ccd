from abc import abstractmethod
from typing import Any, ClassVar

from pydantic import Field

from modeling.training.references import Reference
from worker.attempts import Attempt
from worker.models import Queue
from workspace.core.errors import InputError
from workspace.fields import SpecPart
from workspace.tables.table import Table

MAX_MODELS, MAX_TEXTS = 12, 200


class Request(SpecPart):
    """One kind of evaluation: what is asked for, the work, and the tables of its result."""

    kind: ClassVar[str]
    is_interactive: ClassVar[bool] = False

    models: list[Reference] = Field([], max_length=MAX_MODELS)

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    def queue(self) -> Queue:
        return Queue.CPU if all(model.is_chain for model in self.models) else Queue.GPU

    @property
    def labels(self) -> list[str]:
        """The models' short names, unless two share one."""
        short = [model.label for model in self.models]
        return [model.name if short.count(model.label) > 1 else model.label for model in self.models]

    def check(self) -> None:
        """Refuses at once what the job would."""
        if twice := [model for model in self.models if self.models.count(model) > 1]:
            raise InputError(f'The model "{twice[0].label}" is named twice.')

    @abstractmethod
    def run(self, attempt: Attempt) -> Any:
        """The result, as JSON can hold it."""

    @abstractmethod
    def tables(self, result: Any) -> dict[str, Table]:
        """The first is the main one."""

    @abstractmethod
    def as_json(self, result: Any) -> list[dict[str, Any]]: ...

    def warnings(self, result: Any) -> list[str]:
        return []
