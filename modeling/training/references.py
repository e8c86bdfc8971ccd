"""This module resolves a model's name: to a model trained here, or else a folder, or else a hub model."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from os.path import expanduser
from pathlib import Path
from typing import IO, Self

from modeling.lm.settings import ChainSettings
from modeling.markov.folder import is_chain
from modeling.models import TrainedModel
from workspace.core.errors import InputError
from workspace.storage.folders import fetched, open_stored


@dataclass(frozen=True)
class Reference:
    """A reference names a model in a form that a job can store and later load."""

    name: str
    trained_id: int | None = None

    @classmethod
    def to(cls, name: str, beside: Path = Path()) -> Self:
        """Resolve a name that a user gave. A relative folder is looked for in `beside`."""
        if model := TrainedModel.objects.filter(name=name).first():
            if not model.files:
                raise InputError(f'The model "{name}" is not finished. Its last checkpoint can be exported.')
            return cls(name, model.pk)
        folder = beside / expanduser(name)  # noqa: PTH111  (it leaves a "~" alone that is no home)
        if name and folder.is_dir():
            return cls(str(folder.resolve()))
        if not name or name.startswith(("/", ".", "~")) or name.count("/") > 1:  # no hub name looks like this
            raise InputError(f"There is no folder {folder}." if name else "The model's name is empty.")
        return cls(name)

    @cached_property
    def trained(self) -> TrainedModel | None:
        """Return the model's row if it was trained here, and None otherwise."""
        model = TrainedModel.objects.filter(pk=self.trained_id).first() if self.trained_id else None
        if self.trained_id and not model:
            raise InputError(f'The model "{self.name}" has been deleted.')
        return model

    @property
    def label(self) -> str:
        """Return a short name for tables, which for a folder is the last part of its path."""
        return Path(self.name).name if Path(self.name).is_absolute() else self.name

    @property
    def is_chain(self) -> bool:
        return self.trained.kind == ChainSettings.kind if self.trained else is_chain(self.name)

    @contextmanager
    def located(self) -> Iterator[str]:
        """Yield a folder or a hub name to load the model from. One trained here comes from storage."""
        if self.trained:
            with fetched(self.trained.files) as folder:
                yield str(folder)
        else:
            yield self.name


def fingerprints_of(models: Iterable[TrainedModel]) -> Iterator[IO[bytes]]:
    """Yield the open fingerprint files of all that the models and their bases were trained on here."""
    for key in {key for model in models for ancestor in model.lineage for key in ancestor.fingerprints}:
        with open_stored(key) as file:
            yield file


def base_of(model: TrainedModel) -> Reference | None:
    """Return the model that this one was continued from, or None if it was trained from scratch."""
    name = model.settings_data.get("base")
    return Reference(name, model.base_id) if name else None
