"""Which texts an experiment uses, and which of them it tests on."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from modeling.classifiers.data.checks import warnings_about
from modeling.classifiers.data.copies import with_copies_marked
from modeling.classifiers.data.folds import COPIES_ARE_JOINED, bridging_copies, deal, leaking_copies
from modeling.classifiers.data.layouts import left_out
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
from workspace.fields import Label, SpecPart

MAX_CLASSES = 200
DEFAULT_FOLDS = 5
TEST_PREFIX = "test/"  # of the ids in a corpus to test on, where they clash
FOLDS, SPLIT, OTHER_CORPUS = "folds", "split", "corpus"


class Protocol(SpecPart):
    folds: int | None = Field(
        None, ge=2, le=100, description="Default: the corpus's own split if it has a test part, else 5."
    )
    group_by: Literal["author", "prompt"] = Field(
        "author", description="An author's texts always stay in one fold. A prompt's can too."
    )
    seed: int = Field(0, ge=0, lt=2**31, description="Decides the folds, the cap and the training.")
    classes: list[Label] = Field([], description="Use only these classes.")
    rename: dict[Label, Label] = Field({}, description="OLD=NEW: renames or merges classes, before all else.")
    cap: int | None = Field(
        None, ge=1, description="The most texts of a class. A given dev or test part stays whole."
    )
    exact_copies: bool = Field(
        False, description="Keep only copies together, and not near copies: for texts that share a template."
    )


@dataclass(frozen=True)
class Arrangement:
    texts: list[LabelledText]  # each with the fold that tests it
    evaluation: str
    folds: int
    warnings: list[str]


def arrange(
    corpus: LabelledCorpus, protocol: Protocol, other: LabelledCorpus | None = None, ids: Sequence[str] = ()
) -> Arrangement:
    """`other` is a corpus to test on, and `ids` selects from both."""
    if other and protocol.folds:
        raise InputError("Give either a number of folds or another corpus to test on, not both.")
    has_split = not protocol.folds and any(text.split == TEST for text in corpus.texts)
    evaluation = OTHER_CORPUS if other else SPLIT if has_split else FOLDS
    if evaluation != FOLDS and protocol.group_by == "prompt":
        raise InputError("Grouping by prompt is for cross-validation. Give a number of folds.")
    texts = _selected(_placed(corpus, other, evaluation), protocol, ids)
    if evaluation == SPLIT and (bare := next((text for text in texts if not text.split), None)):
        raise InputError(
            f'{corpus.name}: the text "{bare.id}" is in no split. Give it one, or give a number of folds.'
        )
    _check_classes(texts)
    folds = (protocol.folds or DEFAULT_FOLDS) if evaluation == FOLDS else 1
    texts, about_copies = without_stray_copies(texts, protocol, folds)
    if evaluation == FOLDS:
        texts = deal(texts, folds, protocol.seed, by_prompt=protocol.group_by == "prompt")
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
    return Arrangement(texts, evaluation, folds, notes + warnings_about(texts, folds))


def without_stray_copies(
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


def selector(protocol: Protocol, ids: Sequence[str]) -> Callable[[LabelledText], bool]:
    """Return a test of whether the classes and ids may select a text, as it stands in its file."""
    wanted = set(ids) | {key.removesuffix(".txt") for key in ids}

    def selects(text: LabelledText) -> bool:
        return (not ids or not wanted.isdisjoint([text.id, TEST_PREFIX + text.id])) and (
            not protocol.classes or protocol.rename.get(text.label, text.label) in protocol.classes
        )

    return selects


def _placed(corpus: LabelledCorpus, other: LabelledCorpus | None, evaluation: str) -> list[LabelledText]:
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
    _require("class", [*protocol.rename], classes_of(texts))
    texts = [replace(text, label=protocol.rename.get(text.label, text.label)) for text in texts]
    _require("class", protocol.classes, classes_of(texts))
    known = {text.id for text in texts}
    wanted = dict.fromkeys(key if key in known else key.removesuffix(".txt") for key in ids)
    _require("id", [*wanted], [text.id for text in texts])
    texts = [
        t
        for t in texts
        if (not ids or t.id in wanted) and (not protocol.classes or t.label in protocol.classes)
    ]
    if protocol.cap:
        kept = {text.id for text in capped(trainable(texts), protocol.cap, protocol.seed)}
        texts = [text for text in texts if text.id in kept or text.split in (DEV, TEST)]
    return texts


def _require(what: str, wanted: Sequence[str], known: Sequence[str]) -> None:
    have = set(known)
    if unknown := [name for name in wanted if name not in have]:
        raise InputError(f'No text has the {what} "{unknown[0][:200]}". The corpus has: {listed(known, 20)}.')


def _check_classes(texts: Sequence[LabelledText]) -> None:
    classes = classes_of(texts)
    if len(classes) < 2:
        found = f'only one class, "{classes[0]}"' if classes else "no text left after the selection"
        raise InputError(f"There is {found}. Identification needs at least two classes.")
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


def checked_folds(total: int, folds: Sequence[int]) -> list[int]:
    """None named means all."""
    if wrong := [number for number in folds if not 1 <= number <= total]:
        have = f"folds 1 to {total}" if total > 1 else "one test part, which is fold 1"
        raise InputError(f"There is no fold {wrong[0]}. The experiment has {have}.")
    return sorted(set(folds)) or list(range(1, total + 1))


def renaming(entries: Sequence[str]) -> dict[str, str]:
    if wrong := [entry for entry in entries if "=" not in entry]:
        raise InputError(f'Rename: "{wrong[0]}" must read OLD=NEW.')
    return {old.strip(): new for old, _, new in (entry.rpartition("=") for entry in entries)}


def describe(evaluation: str, folds: int, protocol: Protocol) -> str:
    if evaluation == FOLDS:
        groups = "author and prompt" if protocol.group_by == "prompt" else "author"
        return f"{folds}-fold stratified cross-validation, grouped by {groups}, seed {protocol.seed}"
    return f"Tested on {'the given split' if evaluation == SPLIT else 'another corpus'}, seed {protocol.seed}"
