"""The comparison with lme4, which R runs on simulated studies. Debian's r-cran-lmertest has all it needs."""

import subprocess
from collections.abc import Sequence
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from annotation.stats.arrays import Floats

SCRIPT = Path(__file__).with_suffix(".R")


def lmer_tests(runs: Sequence[pd.DataFrame], form: str) -> Floats:
    """Return each run's estimate, standard error, degrees of freedom and p, or NaN where lmer failed.

    `form` is "scores", "meetings" or "duels", and lme4.R says which columns each has.
    """
    with TemporaryDirectory() as folder:
        path = Path(folder, "runs.csv")
        pd.concat([run.assign(run=number) for number, run in enumerate(runs)]).to_csv(path, index=False)
        printed = subprocess.check_output(["Rscript", SCRIPT, path, form], text=True)
    return np.loadtxt(StringIO(printed), ndmin=2)
