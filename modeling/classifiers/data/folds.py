"""This module makes stratified folds that never part an author's texts, or a text and its copies."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from modeling.classifiers.data.sampling import shuffle_key
from modeling.classifiers.data.texts import DEV, TEST, TRAIN, LabelledText, by_class
from workspace.core.errors import InputError
from workspace.core.phrasing import counted

INNER_FOLDS = 5
COPIES_ARE_JOINED = (
    "Copies and near copies of a text count as one. If the texts only share a template, set exact copies."
)


def assign_folds(
    texts: Sequence[LabelledText], folds: int, seed: int, *, by_prompt: bool
) -> list[LabelledText]:
    """Return the texts, each with the fold that tests it. Refuse texts that can't fill so many folds."""
    from sklearn.model_selection import StratifiedGroupKFold  # takes a second to import

    groups = groups_of(texts, by_prompt=by_prompt)
    shuffled = sorted(set(groups.values()), key=lambda name: shuffle_key(seed, name))
    places = {name: place for place, name in enumerate(shuffled)}
    copied = any(text.copy_set for text in texts)
    alone = "author" if any(text.author for text in texts) else "text"
    unit = "separate group" if by_prompt or copied else alone
    why = " Texts that share a prompt or an author are one group." if by_prompt else ""
    why += f" {COPIES_ARE_JOINED}" if copied else ""
    if len(places) < folds:
        count = counted(len(places), unit)
        raise InputError(f"The corpus has {count}, fewer than the {folds} folds.{why} Use fewer folds.")
    for label, members in by_class(texts).items():
        if len({groups[text.id] for text in members}) < 2:
            raise InputError(
                f'The class "{label}" has 1 {unit}, so it can\'t be both trained and tested.{why} '
                "Leave it out."
            )
    if (largest := max(map(len, by_class(texts).values()))) < folds:
        raise InputError(
            f"The largest class has {largest} texts, fewer than the {folds} folds. Use fewer folds."
        )
    assigned = list(texts)
    with warnings.catch_warnings(action="ignore"):  # about small classes, which our own checks name
        tests = StratifiedGroupKFold(folds).split(
            assigned, [text.label for text in texts], [places[groups[text.id]] for text in texts]
        )
        for number, (_, test) in enumerate(tests, 1):
            if not len(test):
                raise InputError(f"The {unit}s can't fill {folds} folds.{why} Use fewer folds.")
            for place in test:
                assigned[place] = replace(texts[place], fold=number)
    return assigned


def groups_of(
    texts: Sequence[LabelledText], *, by_prompt: bool = False, copies: bool = True
) -> dict[str, str]:
    """Name each text's group, by id. A copy joins two authors, and an author may join two prompts."""
    from scipy.cluster.hierarchy import DisjointSet

    if by_prompt and (bare := next((text for text in texts if not text.prompt), None)):
        raise InputError(f'Grouping by prompt needs every text\'s prompt, and the text "{bare.id}" has none.')
    links = [(text.writer, f"prompt {text.prompt}") for text in texts if by_prompt]
    links += [(text.writer, f"wording {text.copy_set}") for text in texts if copies and text.copy_set]
    joined = DisjointSet([*(text.writer for text in texts), *(shared for _, shared in links)])
    for writer, shared in links:
        joined.merge(writer, shared)
    names = {joined[next(iter(members))]: min(members) for members in joined.subsets()}
    return {text.id: names[joined[text.writer]] for text in texts}


def bridging_copies(texts: Sequence[LabelledText], folds: int, *, by_prompt: bool) -> set[str]:
    """Return the ids of copies to leave out, where they would chain too many authors or prompts to split.

    A stock answer that half the authors gave does that. Each set of copies then stays with one of its groups.
    """
    if not (by_prompt or any(text.author for text in texts)):
        return set()
    sizes = Counter(groups_of(texts, by_prompt=by_prompt).values())
    apart = groups_of(texts, by_prompt=by_prompt, copies=False)
    if len(sizes) >= folds and max(sizes.values()) <= max(len(texts) / 2, *Counter(apart.values()).values()):
        return set()
    copies = sorted((text for text in texts if text.copy_set), key=lambda text: shuffle_key(0, text.id))
    homes = {text.copy_set: apart[text.id] for text in copies}
    return {text.id for text in copies if apart[text.id] != homes[text.copy_set]}


def leaking_copies(texts: Sequence[LabelledText]) -> set[str]:
    """Return the ids of copies to leave out of a given split: a set stays in the last part that has it."""
    order = ["", TRAIN, DEV, TEST]
    copies = sorted((text for text in texts if text.copy_set), key=lambda text: order.index(text.split))
    homes = {text.copy_set: text.split for text in copies}
    return {text.id for text in copies if text.split != homes[text.copy_set]}


def inner_folds(texts: Sequence[LabelledText]) -> list[int]:
    """Number each training text's fold from 1, so that every fold leaves some of each class to train on.

    A class's groups stay whole unless it has only one. A class's only text is in no fold, and gets 0.
    """
    groups = groups_of(texts)
    numbers: dict[str, int] = {}
    for members in by_class(texts).values():
        has_several = len({groups[text.id] for text in members}) > 1
        names = {text.id: groups[text.id] if has_several else text.id for text in members}
        places = {name: place for place, name in enumerate(sorted(set(names.values())))}
        numbers |= {
            key: places[name] % INNER_FOLDS + 1 if len(members) > 1 else 0 for key, name in names.items()
        }
    return [numbers[text.id] for text in texts]
