"""This module lists the published accuracies shown beside results: Table 1 of the paper that CREDIT names."""

from modeling.classifiers.data.experiment import ExperimentData
from modeling.classifiers.data.layouts import ICLE, SHARED_TASK, TOEFL11
from modeling.classifiers.data.protocol import FOLDS, SPLIT
from workspace.tables.table import Table, Value, columns

CREDIT = (
    'Published figures are from Lotfi, Markov and Daelemans, "A Deep Generative Approach to Native Language '
    'Identification", and were not measured here.'
)
TOEFL_TEST, TOEFL_FOLDS, ICLE_FOLDS = "TOEFL11 test set", "TOEFL11 10 folds", "ICLE 5 folds"
SETTINGS = (TOEFL_TEST, TOEFL_FOLDS, ICLE_FOLDS)
ACCURACIES: dict[str, tuple[float | None, ...]] = {
    "BoW SVM": (71.1, 68.7, 80.6),
    "BERT": (80.8, 76.3, 76.8),
    "LSTM": (77.8, 75.9, 77.9),
    "Best of the 2017 shared task (SVM)": (88.2, 86.4, None),
    "Previous best (SVM)": (88.6, 86.5, 93.4),
    "Generative": (89.0, 86.8, 94.2),
}
ON_TOEFL = "They compare with ours only if ours use the same essays: 1,100 for each of 11 languages."
CAVEATS = {
    TOEFL_TEST: ON_TOEFL,
    TOEFL_FOLDS: ON_TOEFL,
    ICLE_FOLDS: "They are for a normalised subset of 7 x 110 essays, and no other sample of ICLE compares.",
}


def papers_setting(experiment: ExperimentData) -> str | None:
    """Return the paper's column for this corpus and evaluation, if it has one."""
    return {
        (TOEFL11, SPLIT, 1): TOEFL_TEST,
        (SHARED_TASK, SPLIT, 1): TOEFL_TEST,
        (TOEFL11, FOLDS, 10): TOEFL_FOLDS,
        (SHARED_TASK, FOLDS, 10): TOEFL_FOLDS,
        (ICLE, FOLDS, 5): ICLE_FOLDS,
    }.get((experiment.layout, experiment.evaluation, experiment.folds))


def published_in(setting: str) -> dict[str, float]:
    """Return each method's accuracy in one of the paper's columns."""
    figures = {method: row[SETTINGS.index(setting)] for method, row in ACCURACIES.items()}
    return {method: figure for method, figure in figures.items() if figure is not None}


def published_table() -> Table:
    """Build the paper's whole table."""
    rows: list[list[Value]] = [[f"{method} (published)", *row] for method, row in ACCURACIES.items()]
    return Table("Published accuracy (%)", columns("method", *SETTINGS), rows, [CREDIT])
