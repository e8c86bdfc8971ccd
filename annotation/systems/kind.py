from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from annotation.design.factors import Design
from annotation.generation.redraws import Completer
from annotation.generation.supplied import Supplied
from workspace.fields import Label, SpecPart


@dataclass(frozen=True)
class Materials:
    """What a study offers its systems."""

    design: Design
    corpus: str
    sentences: Sequence[str]  # of the items and the spares
    sentences_of: Callable[[str], Iterable[str]]  # a stored corpus, by name
    locate: Callable[[str], str] = str  # a model's name, as a folder if it was trained here
    supplied: Mapping[str, Supplied] = field(default_factory=dict)  # by system


class System(SpecPart):
    """One [[systems]] table. Its fields are its keys in TOML and its inputs in the admin."""

    name: Label
    kind: str
    described: ClassVar[str] = ""  # in the methods paragraph
    uses_gpu: ClassVar[bool] = False
    is_supplied: ClassVar[bool] = False  # its continuations are imported before the build

    @abstractmethod
    def prepare(self, materials: Materials) -> Completer:
        """Runs in a job. Raises InputError now for whatever would fail later."""
