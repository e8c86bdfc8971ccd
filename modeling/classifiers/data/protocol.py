"""An experiment's protocol is the user's choice of the texts to use, and of how to test on them."""

from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import Field

from modeling.classifiers.data.texts import LabelledText
from workspace.core.errors import InputError
from workspace.fields import Label, SpecPart

TEST_PREFIX = "test/"  # of the ids in a corpus to test on, where they clash
FOLDS, SPLIT, OTHER_CORPUS = "folds", "split", "corpus"


class Protocol(SpecPart):
    """A protocol holds the choices that turn a corpus into an experiment.

    Its fields become flags and the admin's inputs.
    """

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


def selector(protocol: Protocol, ids: Sequence[str]) -> Callable[[LabelledText], bool]:
    """Return a test of whether the classes and ids may select a text, as it stands in its file."""
    wanted = set(ids) | {key.removesuffix(".txt") for key in ids}

    def selects(text: LabelledText) -> bool:
        return (not ids or not wanted.isdisjoint([text.id, TEST_PREFIX + text.id])) and (
            not protocol.classes or protocol.rename.get(text.label, text.label) in protocol.classes
        )

    return selects


def checked_folds(total: int, folds: Sequence[int]) -> list[int]:
    """Return the chosen folds' numbers in order, or all if none is chosen. Refuse one that doesn't exist."""
    if wrong := [number for number in folds if not 1 <= number <= total]:
        have = f"folds 1 to {total}" if total > 1 else "one test part, which is fold 1"
        raise InputError(f"There is no fold {wrong[0]}. The experiment has {have}.")
    return sorted(set(folds)) or list(range(1, total + 1))


def renaming(entries: Sequence[str]) -> dict[str, str]:
    """Turn entries such as OLD=NEW into each class's new name."""
    if wrong := [entry for entry in entries if "=" not in entry]:
        raise InputError(f'Rename: "{wrong[0]}" must read OLD=NEW.')
    return {old.strip(): new for old, _, new in (entry.rpartition("=") for entry in entries)}


def describe(evaluation: str, folds: int, protocol: Protocol) -> str:
    """Say in words how an experiment is evaluated."""
    if evaluation == FOLDS:
        groups = "author and prompt" if protocol.group_by == "prompt" else "author"
        return f"{folds}-fold stratified cross-validation, grouped by {groups}, seed {protocol.seed}"
    return f"Tested on {'the given split' if evaluation == SPLIT else 'another corpus'}, seed {protocol.seed}"
