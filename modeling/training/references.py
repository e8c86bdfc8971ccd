"""What a model's name stands for: a model trained here, else a folder, else a name on the hub."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from os.path import expanduser
from pathlib import Path
from typing import IO, Self

from modeling.inference.complete import is_chain
from modeling.lm.settings import ChainSettings
from modeling.models import TrainedModel
from workspace.core.errors import InputError
from workspace.storage.folders import fetched, open_stored


@dataclass(frozen=True)
class Reference:
    name: str
    trained_id: int | None = None

    @classmethod
    def to(cls, name: str, beside: Path = Path()) -> Self:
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
        model = TrainedModel.objects.filter(pk=self.trained_id).first() if self.trained_id else None
        if self.trained_id and not model:
            raise InputError(f'The model "{self.name}" has been deleted.')
        return model

    @property
    def label(self) -> str:
        return Path(self.name).name if Path(self.name).is_absolute() else self.name

    @property
    def is_chain(self) -> bool:
        return self.trained.kind == ChainSettings.kind if self.trained else is_chain(self.name)

    @contextmanager
    def located(self) -> Iterator[str]:
        """A folder or a hub name, for the pure code to load."""
        if self.trained:
            with fetched(self.trained.files) as folder:
                yield str(folder)
        else:
            yield self.name


def fingerprints_of(models: Iterable[TrainedModel]) -> Iterator[IO[bytes]]:
    """Of all the text that they were trained on here."""
    for key in {key for model in models for one in model.lineage for key in one.fingerprints}:
        with open_stored(key) as file:
            yield file


def base_of(model: TrainedModel) -> Reference | None:
    name = model.settings_data.get("base")
    return Reference(name, model.base_id) if name else None
