"""How far subjects agree. A unit is a text, and each subject has judged it at most once."""

import numpy as np

from annotation.analysis.crossed import NOTHING, Floats, Integers, numbered, summed
from annotation.analysis.measures import LeftOut

NO_OVERLAP = "no text was judged by two subjects"
FEWEST_SHARED = 5  # texts, for one subject's correlation


def krippendorff_alpha(units: Integers, answers: Floats | Integers, level: str) -> float:
    """`level` is nominal, ordinal or interval."""
    shared = np.bincount(units)[units] > 1
    if not shared.any():
        raise LeftOut(NO_OVERLAP)
    units = numbered(units[shared])
    values, codes, totals = np.unique(answers[shared], return_inverse=True, return_counts=True)
    if len(values) < 2:
        raise LeftOut("every answer is the same")
    sizes = np.bincount(units)
    # The summed distances of all ordered pairs of answers: in each unit, and in the whole.
    if level == "nominal":
        keys, alike = np.unique(units * len(totals) + codes, return_counts=True)
        within = sizes**2 - np.bincount(keys // len(totals), alike**2)
        overall = len(units) ** 2 - totals @ totals
    else:
        places = (totals.cumsum() - totals / 2 if level == "ordinal" else values)[codes]
        places = places - places.mean()
        within = 2 * (sizes * np.bincount(units, places**2) - np.bincount(units, places) ** 2)
        overall = 2 * len(units) * (places @ places)
    return float(1 - (len(units) - 1) * (within / (sizes - 1)).sum() / overall)


def kendall_w(sets: Integers, ranks: Floats) -> float:
    """The mean over the sets of texts. `ranks` is (rankings, systems); ties share their mean rank."""
    centred, size = ranks - (ranks.shape[1] + 1) / 2, sets.max(initial=-1) + 1
    subjects, spread = np.bincount(sets), np.bincount(sets, (centred**2).sum(1))
    kept = (subjects > 1) & (spread > 0)
    if not kept.any():
        raise LeftOut("no set of texts was put in order, whole, by two subjects")
    return float(((summed(sets, centred, size) ** 2).sum(1)[kept] / (subjects * spread)[kept]).mean())


def with_the_rest(subjects: Integers, units: Integers, scores: Floats) -> dict[int, tuple[int, float | None]]:
    """By subject: how many texts others judged too, and the correlation with their mean score on those."""
    others = np.bincount(units)[units] - 1
    if not others.any():
        raise LeftOut(NO_OVERLAP)
    shared, size = others > 0, subjects.max() + 1
    both = np.column_stack([scores, (np.bincount(units, scores)[units] - scores) / np.maximum(others, 1)])[
        shared
    ]
    subjects = subjects[shared]
    counts = np.bincount(subjects, minlength=size)
    own, rest = (both - summed(subjects, both, size)[subjects] / counts[subjects, None]).T
    sums = summed(subjects, np.column_stack([own * rest, own**2, rest**2]), size).tolist()
    return {
        subject: (count, ab / (aa * bb) ** 0.5 if count >= FEWEST_SHARED and min(aa, bb) > NOTHING else None)
        for subject, (count, (ab, aa, bb)) in enumerate(zip(counts.tolist(), sums, strict=True))
    }
