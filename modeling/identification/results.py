"""This module reads what an experiment's jobs have stored."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from modeling.classifiers.analysis.evidence import Evidence
from modeling.classifiers.analysis.outcomes import FoldOutcome, Outcome, Results
from modeling.classifiers.data.experiment import ExperimentData
from modeling.classifiers.data.texts import ALL_DATA, LabelledText, fold_of
from modeling.classifiers.methods.registry import ENSEMBLE
from modeling.classifiers.runs.parts import read_fold
from modeling.identification.experiments import texts_of
from modeling.identification.runs import finished_folds
from modeling.models import Experiment, Run, Text
from workspace.core.errors import InputError
from workspace.storage.folders import open_stored


def results_of(experiment: Experiment, runs: Sequence[Run] = (), folds: Sequence[int] = ()) -> Results:
    """Read the results of the given runs and folds, or of all. Only finished folds count."""
    texts, outcomes = texts_of(experiment), []
    for run in runs or experiment.runs.all():
        if done := [n for n in finished_folds(run) if n != ALL_DATA and (n in folds or not folds)]:
            members = {member.name: member.settled for member in run.trained}
            by_fold = {number: fold_outcome(run, texts, number) for number in done}
            outcome = Outcome.of_run(run.name, str(run), members, by_fold)
            outcomes.append(replace(outcome, unasked=run.unasked and not runs))
    evaluation = experiment.protocol, experiment.evaluation, experiment.folds
    data = ExperimentData([experiment.source], experiment.layout, *evaluation, experiment.warnings, texts)
    return Results(experiment.slug, data, outcomes)


def fold_outcome(
    run: Run, texts: Sequence[LabelledText], number: int, *, with_tokens: bool = False
) -> FoldOutcome:
    """Read a run's scores on one finished fold, and with `with_tokens` its token losses too."""
    truth = np.array([run.experiment.classes.index(text.label) for text in fold_of(texts, number).dev], int)
    members, provenance = [], []
    for member in run.trained:
        parts = list(member.parts.filter(fold=number))
        provenance += [part.provenance for part in parts]
        with ExitStack() as stack:
            files = [stack.enter_context(open_stored(part.files[0])) for part in parts]
            members.append(read_fold(files, truth, with_tokens=with_tokens))
    return FoldOutcome.of_members(members, provenance)


def has_token_losses(run: Run, text: Text) -> bool:
    """Say whether the run has language models, and has finished the fold that tests this text."""
    return run.method != ENSEMBLE and text.fold in finished_folds(run) and run.settled.has_losses


def evidence_of(run: Run, text: Text) -> Evidence:
    """Read a test text's token losses under each of a run's language models."""
    if text.fold is None or not has_token_losses(run, text):
        raise InputError(
            f'"{run.name}" has no token losses for the text "{text}". '
            "The methods generative and lstm have them, for the test texts of finished folds."
        )
    texts = texts_of(run.experiment)
    tokens = fold_outcome(run, texts, text.fold, with_tokens=True).scores.tokens
    assert tokens
    test = fold_of(texts, text.fold).test
    place = [tested.id for tested in test].index(text.key)
    return Evidence(test[place], run.experiment.classes, *tokens.of_text(place))


def find_text(experiment: Experiment, key: str) -> Text:
    """Return the experiment's text with this id, which may be given as a file's name."""
    if text := experiment.texts.filter(key__in=[key, key.removesuffix(".txt")]).first():
        return text
    raise InputError(f'"{experiment}" has no text with the id "{key}".')
