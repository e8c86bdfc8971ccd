"""This module turns the length effects of the GePpeTto paper's Section 4.2 into contrasts of conditions."""

import re
from collections.abc import Sequence
from itertools import combinations

from annotation.stats.estimates import LeftOut

Weights = dict[str, float]


def length_contrasts(conditions: Sequence[str]) -> dict[str, Weights]:
    """Return each contrast's weights on the conditions, by the contrast's name.

    Conditions must read PROMPT+COMPLETION. Of more than two lengths, the extremes are compared.
    """
    matches = [re.fullmatch(r"(\d{1,6}) ?\+ ?(\d{1,6})", condition) for condition in conditions]
    names = {(int(match[1]), int(match[2])): match[0] for match in matches if match}
    if len(conditions) < 2:
        raise LeftOut("there is only one condition")
    if len(names) < len(conditions):
        raise LeftOut("the conditions are not prompt and completion lengths, such as 5+10")
    prompts, completions = (sorted(set(lengths)) for lengths in zip(*names, strict=True))
    if len(names) < len(prompts) * len(completions):
        raise LeftOut("not every prompt length is paired with every completion length")
    contrasts: dict[str, Weights] = {}
    ends = [{lengths[-1]: 1, lengths[0]: -1} for lengths in (prompts, completions)]
    for side, (factor, lengths) in enumerate((("prompt", prompts), ("completion", completions))):
        if len(lengths) > 1:
            contrasts[f"{factor} {lengths[-1]} minus {lengths[0]}"] = {
                name: ends[side][pair[side]] * len(lengths) / len(names)
                for pair, name in names.items()
                if pair[side] in ends[side]
            }
    for first, second in combinations(sorted(names), 2):
        if sum(first) == sum(second):
            contrasts[f"{names[first]} minus {names[second]}"] = {names[first]: 1, names[second]: -1}
    if len(prompts) > 1 and len(completions) > 1:
        contrasts["interaction"] = {names[p, c]: ends[0][p] * ends[1][c] for p in ends[0] for c in ends[1]}
    return contrasts
