"""Small, ragged studies by simulated subjects: with few raters, gaps, ties, or answers without noise."""

import numpy as np
import pandas as pd

from tests.annotation.analysis.made_up import LENGTHS


def ragged(kind, seed, trials=None):
    """Return judgements, and the options that `analyse` needs for them."""
    rng = np.random.default_rng(seed)
    subjects, items, systems, conditions = map(
        rng.choice, ([1, 2, 3, 8], [2, 3, 12], [2, 3, 5], [1, 1, 2, 4])
    )
    trials = trials or rng.choice([3, 8, 30, 120])
    texts = {"pairwise": 2, "ranking": rng.integers(2, systems + 1)}.get(kind, 1)
    subject, item = rng.integers(0, subjects, trials), rng.integers(0, items, trials)
    condition = [rng.integers(0, conditions, trials), subject % conditions, item % conditions][
        rng.integers(3)
    ]
    shown = np.argsort(rng.random((trials, systems)), 1)[:, :texts]
    sd = rng.choice([0, 1, 1, 3], 6)
    appeal = rng.normal(0, sd[0], systems)[shown] + sd[1] * rng.logistic(size=shown.shape)
    for codes, size, common, own in ((subject, subjects, *sd[2:4]), (item, items, *sd[4:])):
        effects = rng.normal(0, common, (size, 1)) + rng.normal(0, own, (size, systems))
        appeal += effects[codes[:, None], shown]
    frame = pd.DataFrame({"subject": subject, "item": item, "condition": np.array(LENGTHS)[condition]})
    frame, names = frame.assign(trial=np.arange(trials)), np.array(list("ABCDE"))[shown]
    options = {"raters": rng.choice(["random", "random", "fixed"])}
    if kind == "pairwise":
        lead = appeal[:, 0] - appeal[:, 1]
        answer = np.select([lead > 0.3, lead < -0.3], ["left", "right"], "tie")
        return frame.assign(system_a=names[:, 0], system_b=names[:, 1], answer=answer), options
    answer = {
        "ranking": 1 + (appeal[:, None] > appeal[:, :, None]).sum(2),
        "rating": np.clip(np.round(appeal / 2 + 3), 1, 5).astype(int),
        "classification": np.select([appeal > 0.2, appeal < -0.2], ["no", "yes"], "ct"),
        "label": np.where(appeal > -1, "right", "wrong"),
    }[kind]
    frame = frame.loc[frame.index.repeat(texts)].assign(system=names.ravel(), answer=answer.ravel())
    extra = {"label": "right"} if kind == "label" else {}
    return frame.reset_index(drop=True).assign(**extra), options | (
        {"ends": (1, 5)} if kind == "rating" else {}
    )
