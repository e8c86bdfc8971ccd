"""This module defines an experiment as plain data, and makes one from a corpus by a protocol."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

from modeling.classifiers.data.checks import warnings_about
from modeling.classifiers.data.copies import with_copies_marked
from modeling.classifiers.data.folds import COPIES_ARE_JOINED, assign_folds, bridging_copies, leaking_copies
from modeling.classifiers.data.layouts import left_out
from modeling.classifiers.data.protocol import FOLDS, OTHER_CORPUS, SPLIT, TEST_PREFIX, Protocol, describe
from modeling.classifiers.data.sampling import capped
from modeling.classifiers.data.texts import (
    DEV,
    TEST,
    TRAIN,
    LabelledCorpus,
    LabelledText,
    classes_of,
    fold_of,
    trainable,
)
from workspace.core.errors import InputError
from workspace.core.phrasing import listed
from workspace.fields import MAX_LABEL

MAX_CLASSES = 200
DEFAULT_FOLDS = 5
COLUMNS = ("label", "text", "author", "prompt", "proficiency", "split", "fold")


@dataclass(frozen=True)
class ExperimentData:
    """These are an experiment's texts with their folds, as they are stored or as shards share them."""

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

    @property
    def described(self) -> str:
        """Say in words how the experiment is evaluated."""
        return describe(self.evaluation, self.folds, self.protocol)

    @cached_property
    def checksum(self) -> str:
        """Return a hash of the texts, their folds and the seed."""
        content = hashlib.sha256(f"{self.protocol.seed} {self.evaluation}".encode())
        for text in sorted(self.texts, key=lambda text: text.id):
            content.update(json.dumps([text.id, *(getattr(text, column) for column in COLUMNS)]).encode())
        return content.hexdigest()

    def is_rearranged_as(self, other: "ExperimentData") -> bool:
        """Say whether `other` is these texts arranged anew, as by a release that finds more copies."""
        if self.protocol != other.protocol or self.evaluation != other.evaluation:
            return False
        kept, _ = _without_stray_copies(self.texts, self.protocol, self.folds)
        return _without_folds(kept) == _without_folds(other.texts)


def _without_folds(texts: Sequence[LabelledText]) -> set[LabelledText]:
    return {replace(text, fold=None, copy_set="") for text in texts}


def _natural_order(text: LabelledText) -> tuple[int, str]:
    """Return a key that sorts by id, with 2 before 10, so that the order of a file's rows changes nothing."""
    return len(text.id) if text.id.isdigit() else MAX_LABEL + 1, text.id


def arrange(
    corpus: LabelledCorpus, protocol: Protocol, other: LabelledCorpus | None = None, ids: Sequence[str] = ()
) -> ExperimentData:
    """Select a corpus's texts as the protocol says, and give each the fold that tests it.

    `other` is a corpus to test on, and `ids` selects from both.
    """
    if other and protocol.folds:
        raise InputError("Give either a number of folds or another corpus to test on, not both.")
    has_split = not protocol.folds and any(text.split == TEST for text in corpus.texts)
    evaluation = OTHER_CORPUS if other else SPLIT if has_split else FOLDS
    if evaluation != FOLDS and protocol.group_by == "prompt":
        raise InputError("Grouping by prompt is for cross-validation. Give a number of folds.")
    texts = _selected(_with_splits(corpus, other, evaluation), protocol, ids)
    if evaluation == SPLIT and (bare := next((text for text in texts if not text.split), None)):
        raise InputError(
            f'{corpus.name}: the text "{bare.id}" is in no split. Give it one, or give a number of folds.'
        )
    _check_classes(texts)
    folds = (protocol.folds or DEFAULT_FOLDS) if evaluation == FOLDS else 1
    texts, about_copies = _without_stray_copies(texts, protocol, folds)
    if evaluation == FOLDS:
        texts = assign_folds(texts, folds, protocol.seed, by_prompt=protocol.group_by == "prompt")
    for number in range(1, folds + 1):
        fold = fold_of(texts, number)
        if not fold.test:
            raise InputError("The selection leaves no text to test on.")
        if untrained := sorted(set(classes_of(texts)) - set(classes_of(fold.train))):
            where = f" in fold {number}" if folds > 1 else ""
            raise InputError(
                f'The class "{untrained[0]}" has no training text{where}. '
                f"Select or rename classes. Those in training are: {listed(classes_of(fold.train), 20)}."
            )
    notes = [*corpus.notes, *(other.notes if other else []), *about_copies]
    notes += warnings_about(texts, folds)
    files = [PurePath(source.name).name for source in (corpus, other) if source]
    texts.sort(key=_natural_order)
    return ExperimentData(files, corpus.layout, protocol, evaluation, folds, notes, texts)


def _without_stray_copies(
    texts: Sequence[LabelledText], protocol: Protocol, folds: int
) -> tuple[list[LabelledText], list[str]]:
    """Mark the copies, and leave out those that can't stay on one side. Also return a note on these."""
    marked = with_copies_marked(texts, near=not protocol.exact_copies)
    if folds > 1:
        stray = bridging_copies(marked, folds, by_prompt=protocol.group_by == "prompt")
        why = "as copies that would join too many authors or prompts in one fold"
    else:
        stray, why = leaking_copies(marked), "as copies or near copies of test or dev texts"
    kept = [text for text in marked if text.id not in stray]
    if lost := sorted(set(classes_of(trainable(marked))) - set(classes_of(trainable(kept)))):
        raise InputError(
            f'All training texts of the class "{lost[0]}" are left out {why}. {COPIES_ARE_JOINED}'
        )
    return kept, left_out(sorted(stray), why)


def _with_splits(corpus: LabelledCorpus, other: LabelledCorpus | None, evaluation: str) -> list[LabelledText]:
    """Return all texts, with the splits that the kind of evaluation gives them."""
    if other:
        taken = {text.id for text in corpus.texts}
        prefix = TEST_PREFIX if any(text.id in taken for text in other.texts) else ""
        return [replace(text, split=DEV if text.split == DEV else TRAIN) for text in corpus.texts] + [
            replace(text, id=prefix + text.id, split=TEST, fold=1) for text in other.texts
        ]
    if evaluation == FOLDS:
        return [replace(text, split="") for text in corpus.texts]
    return [replace(text, fold=1 if text.split == TEST else None) for text in corpus.texts]


def _selected(texts: list[LabelledText], protocol: Protocol, ids: Sequence[str]) -> list[LabelledText]:
    """Rename the classes, and keep the texts that the classes, the ids and the cap select."""
    _require("class", [*protocol.rename], classes_of(texts))
    texts = [replace(text, label=protocol.rename.get(text.label, text.label)) for text in texts]
    _require("class", protocol.classes, classes_of(texts))
    known = {text.id for text in texts}
    wanted = dict.fromkeys(key if key in known else key.removesuffix(".txt") for key in ids)
    _require("id", [*wanted], [text.id for text in texts])
    texts = [text for text in texts if not ids or text.id in wanted]
    texts = [text for text in texts if not protocol.classes or text.label in protocol.classes]
    if protocol.cap:
        kept = {text.id for text in capped(trainable(texts), protocol.cap, protocol.seed)}
        texts = [text for text in texts if text.id in kept or text.split in (DEV, TEST)]
    return texts


def _require(what: str, wanted: Sequence[str], known: Sequence[str]) -> None:
    """Refuse a class or an id that no text has."""
    have = set(known)
    if unknown := [name for name in wanted if name not in have]:
        raise InputError(f'No text has the {what} "{unknown[0][:200]}". The corpus has: {listed(known, 20)}.')


def _check_classes(texts: Sequence[LabelledText]) -> None:
    classes = classes_of(texts)
    if len(classes) < 2:
        problem = f'only one class, "{classes[0]}"' if classes else "no text left after the selection"
        raise InputError(f"There is {problem}. Identification needs at least two classes.")
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"There are {len(classes):,} classes, and the most is {MAX_CLASSES}. Is the label right?"
        )
    spellings = Counter(label.casefold() for label in classes)
    if twins := [label for label in classes if spellings[label.casefold()] > 1]:
        first, second = [label for label in twins if label.casefold() == twins[0].casefold()][:2]
        raise InputError(
            f'The labels "{first}" and "{second}" differ only in case. Spell them alike, or rename one.'
        )
