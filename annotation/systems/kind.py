from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from annotation.design.factors import Design
from annotation.design.generation import Completer
from workspace.fields import Label, SpecPart


@dataclass(frozen=True)
class Materials:
    """What a study offers its systems."""

    design: Design
    corpus: str
    sentences: Sequence[str]  # of the items and the spares
    sentences_of: Callable[[str], Iterable[str]]  # a stored corpus, by name
    locate: Callable[[str], str] = str  # a model's name, as a folder if it was trained here


class System(SpecPart):
    """One [[systems]] table. Its fields are its keys in TOML and its inputs in the admin."""

    name: Label
    kind: str
    described: ClassVar[str] = ""  # in the methods paragraph
    uses_gpu: ClassVar[bool] = False

    @abstractmethod
    def prepare(self, materials: Materials) -> Completer:
        """Runs in a job. Raises InputError now for whatever would fail later."""
