"""Stratified folds that never part an author's texts."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from modeling.classifiers.data.sampling import lot
from modeling.classifiers.data.texts import LabelledText, by_class
from workspace.errors import InputError
from workspace.phrasing import counted


def deal(texts: Sequence[LabelledText], folds: int, seed: int, *, by_prompt: bool) -> list[LabelledText]:
    from sklearn.model_selection import StratifiedGroupKFold  # takes a second to import

    groups = _groups(texts, by_prompt)
    places = {
        name: n for n, name in enumerate(sorted(set(groups.values()), key=lambda name: lot(seed, name)))
    }
    unit = "separate group" if by_prompt else "author" if any(text.author for text in texts) else "text"
    why = " Texts that share a prompt or an author are one group." if by_prompt else ""
    if len(places) < folds:
        raise InputError(
            f"The corpus has {counted(len(places), unit)}, fewer than the {folds} folds.{why} "
            "Use fewer folds."
        )
    for label, own in by_class(texts).items():
        if len({groups[text.id] for text in own}) < 2:
            raise InputError(
                f'The class "{label}" has 1 {unit}, so it can\'t be both trained and tested.{why} '
                "Leave it out."
            )
    if (largest := max(map(len, by_class(texts).values()))) < folds:
        raise InputError(
            f"The largest class has {largest} texts, fewer than the {folds} folds. Use fewer folds."
        )
    dealt = list(texts)
    with warnings.catch_warnings(action="ignore"):  # about small classes, which our own checks name
        tests = StratifiedGroupKFold(folds).split(
            dealt, [text.label for text in texts], [places[groups[text.id]] for text in texts]
        )
        for number, (_, test) in enumerate(tests, 1):
            if not len(test):
                raise InputError(f"The {unit}s can't fill {folds} folds.{why} Use fewer folds.")
            for place in test:
                dealt[place] = replace(texts[place], fold=number)
    return dealt


def _groups(texts: Sequence[LabelledText], by_prompt: bool) -> dict[str, str]:
    """Each text's group, by id. An author who answered two prompts joins them."""
    if not by_prompt:
        return {text.id: text.writer for text in texts}
    if bare := next((text for text in texts if not text.prompt), None):
        raise InputError(f'Grouping by prompt needs every text\'s prompt, and the text "{bare.id}" has none.')
    from scipy.cluster.hierarchy import DisjointSet

    joined = DisjointSet(name for text in texts for name in (text.writer, f"prompt {text.prompt}"))
    for text in texts:
        joined.merge(text.writer, f"prompt {text.prompt}")
    names = {joined[next(iter(members))]: min(members) for members in joined.subsets()}
    return {text.id: names[joined[text.writer]] for text in texts}
