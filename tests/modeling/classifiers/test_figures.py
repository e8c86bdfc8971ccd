import numpy as np
import pytest

from modeling.classifiers.analysis.evidence import Evidence
from modeling.classifiers.analysis.figures import TEXT_FIGURES, draw_confusion
from modeling.classifiers.analysis.outcomes import FoldOutcome, Outcome, Results
from modeling.classifiers.data.experiment import ExperimentData
from modeling.classifiers.data.texts import LabelledText
from modeling.classifiers.methods.scores import Scores
from tests.workspace.figures.legibility import NAMES, STEM, assert_legible, figure_of


def evidence(classes):
    losses = np.random.default_rng(0).uniform(2, 5, (30, len(classes)))
    return Evidence(LabelledText("essay", classes[0], "text"), classes, np.arange(30), losses)


def results(classes, titles=(STEM, "支持向量机")):
    texts = [LabelledText(f"{label}{fold}", label, "text", fold=fold) for label in classes for fold in (1, 2)]
    folds = {1: FoldOutcome(Scores(np.eye(len(classes))), [1], {})}
    outcomes = [Outcome(title, title, {}, False, folds) for title in titles]
    return Results("experiment", ExperimentData([], "", None, "test", 2, [], texts), outcomes)


@pytest.mark.parametrize("figure", TEXT_FIGURES)
@pytest.mark.parametrize("kind", NAMES)
def test_a_text_s_figure_is_legible_whatever_the_classes_are_called(kind, figure):
    assert_legible(figure_of(TEXT_FIGURES[figure], evidence(NAMES[kind])))


@pytest.mark.parametrize("kind", NAMES)
def test_the_confusion_is_legible_whatever_the_classes_and_runs_are_called(kind):
    classes = NAMES[kind] + NAMES["long"] * 2 * (kind == "many")  # more than get numbers in their cells
    classes = [f"{name}{place}" for place, name in enumerate(classes)]
    assert_legible(figure_of(draw_confusion, results(classes)))
