"""This module gathers the parts of the pairwise task into the object that is registered."""

from annotation.tasks.base.kind import Analysis, TaskKind
from annotation.tasks.pairwise.form import PairwiseForm
from annotation.tasks.pairwise.rules import PairwiseRules


def _analysis() -> Analysis:
    from annotation.tasks.pairwise.reader import PairwiseReader
    from annotation.tasks.pairwise.statistics import PairwiseStatistics

    return Analysis(PairwiseStatistics, PairwiseReader)


PAIRWISE = TaskKind(
    PairwiseRules,
    PairwiseForm,
    _analysis,
    corrected_columns={
        "reliability": ("value", "statistic", "description", ""),
        "agreement": ("shared_texts", "correlation"),
    },
)
