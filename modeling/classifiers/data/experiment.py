"""An experiment as plain data, before it is stored or without a database."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

from modeling.classifiers.data.protocol import Protocol, arrange, without_stray_copies
from modeling.classifiers.data.texts import LabelledCorpus, LabelledText, classes_of
from workspace.fields import MAX_LABEL

COLUMNS = ("label", "text", "author", "prompt", "proficiency", "split", "fold")


@dataclass(frozen=True)
class ExperimentData:
    files: list[str]  # the corpus's name, and that of one to test on
    layout: str
    protocol: Protocol
    evaluation: str
    folds: int
    warnings: list[str]
    texts: list[LabelledText]

    @cached_property
    def classes(self) -> list[str]:
        return classes_of(self.texts)

    @cached_property
    def checksum(self) -> str:
        """Of the texts, their folds and the seed."""
        content = hashlib.sha256(f"{self.protocol.seed} {self.evaluation}".encode())
        for text in sorted(self.texts, key=lambda text: text.id):
            content.update(json.dumps([text.id, *(getattr(text, column) for column in COLUMNS)]).encode())
        return content.hexdigest()

    def would_now_be(self, other: "ExperimentData") -> bool:
        """Say whether `other` is these texts arranged anew, as by a release that finds more copies."""
        if self.protocol != other.protocol or self.evaluation != other.evaluation:
            return False
        kept, _ = without_stray_copies(self.texts, self.protocol, self.folds)
        return _undealt(kept) == _undealt(other.texts)


def _undealt(texts: Sequence[LabelledText]) -> set[LabelledText]:
    return {replace(text, fold=None, copy_set="") for text in texts}


def experiment_of(
    corpus: LabelledCorpus, protocol: Protocol, other: LabelledCorpus | None = None, ids: Sequence[str] = ()
) -> ExperimentData:
    """`other` is a corpus to test on, and `ids` selects from both."""
    arranged = arrange(corpus, protocol, other, ids)
    return ExperimentData(
        [PurePath(one.name).name for one in (corpus, other) if one],
        corpus.layout,
        protocol,
        arranged.evaluation,
        arranged.folds,
        arranged.warnings,
        sorted(arranged.texts, key=_natural_order),
    )


def _natural_order(text: LabelledText) -> tuple[int, str]:
    """By id, with 2 before 10. The order of a file's rows then changes no result."""
    return len(text.id) if text.id.isdigit() else MAX_LABEL + 1, text.id
