"""This module computes a sentence's linguistic features, and their means over a corpus."""

import math
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean

import regex

from modeling.profiling.trees import TAGS, Tree
from workspace.core.errors import InputError

TAKE_COPULA = {"ADJ", "NOUN", "PRON", "ADV"}
FREQUENT_SHARE = 0.05
WRITTEN_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
MAIN = {
    "cpt": "CPT",
    "tps": "TPS",
    "tpc": "TPC",
    "ll_max": "LL max",
    "ll_avg": "LL avg",
    "ll_max_tps": "LL max / TPS",
    "frequent": "Frequent words",
}
POS = {f"pos_{tag.lower()}": tag for tag in TAGS}


@dataclass(frozen=True)
class Moments:
    """These are the mean and the standard deviation of one feature over a number of sentences."""

    mean: float | None
    std: float | None  # none for one sentence, and for a ratio of means
    sentences: int


def written_words(text: str) -> list[str]:
    """Return a text's runs of letters, case-folded.

    They need no parser, so a whole corpus can be counted in the same unit as the profiled sentences.
    """
    return WRITTEN_WORD.findall(text.casefold())


def frequent_words(*corpora: Iterable[str]) -> set[str]:
    """Return the commonest 5% of the distinct words. Each corpus has the same weight, whatever its size."""
    shares: dict[str, float] = {}
    for texts in corpora:
        counts = Counter(chain.from_iterable(map(written_words, texts)))
        total = counts.total()
        for word, count in counts.items():
            shares[word] = shares.get(word, 0) + count / total
    ranked = sorted(shares, key=lambda word: (-shares[word], word))
    return set(ranked[: math.ceil(FREQUENT_SHARE * len(ranked))])


def features_of(tree: Tree, frequent: Collection[str]) -> dict[str, float]:
    """Return one sentence's features. A sentence without letters has no share of frequent words."""
    words, tags = tree.words, Counter(word.tag for word in tree.words)
    sizes = [len(word.form) for word in words if word.tag != "PUNCT"]
    links = [abs(w.head - place) for place, w in enumerate(words, 1) if w.head and w.relation != "punct"]
    with_copula = {word.head for word in words if word.relation == "cop"}
    clauses = sum(
        word.tag == "VERB" or (word.tag in TAKE_COPULA and place in with_copula)
        for place, word in enumerate(words, 1)
    )
    written = written_words(tree.text)
    return {
        "cpt": fmean(sizes or [0]),
        "tps": len(words),
        "tpc": len(words) / clauses if clauses else 0,
        "ll_max": max(links, default=0),
        "ll_avg": fmean(links or [0]),
        **({"frequent": fmean(word in frequent for word in written)} if written else {}),
        **{name: tags[tag] / len(words) for name, tag in POS.items()},
    }


def profile_of(trees: Iterable[Tree], frequent: Collection[str], name: str) -> dict[str, Moments]:
    """Return each feature's mean and standard deviation over the sentences. `name` is for error messages."""
    values = {feature: array("d") for feature in MAIN | POS}
    for tree in trees:
        for feature, value in features_of(tree, frequent).items():
            values[feature].append(value)
    if not values["tps"]:
        raise InputError(f"There is no sentence in {name}.")
    profile = {feature: _moments(sample) for feature, sample in values.items()}
    ratio = sum(values["ll_max"]) / sum(values["tps"])
    return profile | {"ll_max_tps": Moments(ratio, None, len(values["tps"]))}


def _moments(values: Sequence[float]) -> Moments:
    import numpy as np

    std = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return Moments(fmean(values) if values else None, std, len(values))


def effect_size(reference: Moments, other: Moments) -> float | None:
    """Return Cohen's d: by how many pooled standard deviations `other` is higher than the reference."""
    if reference.mean is None or other.mean is None or reference.std is None or other.std is None:
        return None
    squares = (reference.sentences - 1) * reference.std**2 + (other.sentences - 1) * other.std**2
    pooled = math.sqrt(squares / (reference.sentences + other.sentences - 2))
    return (other.mean - reference.mean) / pooled if pooled > 1e-12 else None
