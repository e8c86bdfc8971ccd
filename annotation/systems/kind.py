"""This module holds the base class of every kind of system, and what a study gives one to work with."""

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
    """These are the texts and settings that a study offers its systems."""

    design: Design
    corpus: str
    sentences: Sequence[str]  # of the items and the spares
    sentences_of: Callable[[str], Iterable[str]]  # a stored corpus, by name
    locate: Callable[[str], str] = str  # a model's name, as a folder if it was trained here
    supplied: Mapping[str, Supplied] = field(default_factory=dict)  # by system


class System(SpecPart):
    """This is one [[systems]] table. A kind's fields are its keys in TOML and its inputs in the admin."""

    name: Label
    kind: str
    described: ClassVar[str] = ""  # in the methods paragraph
    prose_fields: ClassVar[tuple[str, ...]] = ()  # those that the methods paragraph puts in quotes
    is_gold: ClassVar[bool] = False  # whether people wrote its texts
    uses_gpu: ClassVar[bool] = False
    is_supplied: ClassVar[bool] = False  # its continuations are imported before the build

    @property
    def named_corpus(self) -> str | None:
        """Return the stored corpus that the system needs besides the study's, if any."""
        return None

    @property
    def named_model(self) -> str | None:
        """Return the model that the system loads, if any."""
        return None

    @abstractmethod
    def prepare(self, materials: Materials) -> Completer:
        """Return what completes the prompts.

        It runs in a job, and raises InputError now for what would fail later.
        """
