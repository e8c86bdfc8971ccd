"""Reading what an experiment's jobs have stored."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from modeling.classifiers.analysis.evidence import Evidence
from modeling.classifiers.analysis.outcomes import FoldOutcome, Outcome, Results
from modeling.classifiers.data.texts import ALL_DATA, LabelledText, fold_of
from modeling.classifiers.methods import ENSEMBLE
from modeling.classifiers.runs.parts import read_fold
from modeling.identification.experiments import texts_of
from modeling.identification.runs import finished_folds
from modeling.models import Experiment, Run, Text
from workspace.core.errors import InputError
from workspace.storage.folders import open_stored


def results_of(
    experiment: Experiment, runs: Sequence[Run] | None = None, folds: Sequence[int] = ()
) -> Results:
    """Of the given runs and folds, or of all. Only finished folds count."""
    texts, outcomes = texts_of(experiment), []
    for run in experiment.runs.all() if runs is None else runs:
        if done := [n for n in finished_folds(run) if n != ALL_DATA and (n in folds or not folds)]:
            settings = {member.name: member.settled.model_dump(exclude_none=True) for member in run.trained}
            outcomes.append(
                Outcome(
                    run.name,
                    str(run),
                    settings if run.method == ENSEMBLE else settings[run.name],
                    run.method != ENSEMBLE and run.settled.per_class,
                    {number: fold_outcome(run, texts, number) for number in done},
                )
            )
    return Results(
        experiment.slug,
        texts,
        experiment.layout,
        experiment.evaluation,
        experiment.folds,
        experiment.protocol,
        experiment.warnings,
        outcomes,
    )


def fold_outcome(
    run: Run, texts: Sequence[LabelledText], number: int, *, with_tokens: bool = False
) -> FoldOutcome:
    truth = np.array([run.experiment.classes.index(text.label) for text in fold_of(texts, number).dev], int)
    found, provenance = [], []
    for member in run.trained:
        parts = list(member.parts.filter(fold=number))
        provenance += [part.provenance for part in parts]
        with ExitStack() as stack:
            files = [stack.enter_context(open_stored(part.files[0])) for part in parts]
            found.append(read_fold(files, truth, with_tokens=with_tokens))
    return FoldOutcome.of_members(found, provenance)


def has_token_losses(run: Run, text: Text) -> bool:
    return run.method != ENSEMBLE and text.fold in finished_folds(run) and run.settled.per_class


def evidence_of(run: Run, text: Text) -> Evidence:
    if text.fold is None or not has_token_losses(run, text):
        raise InputError(
            f'"{run.name}" has no token losses for the text "{text}". '
            "The methods generative and lstm have them, for the test texts of finished folds."
        )
    texts = texts_of(run.experiment)
    tokens = fold_outcome(run, texts, text.fold, with_tokens=True).scores.tokens
    assert tokens
    test = fold_of(texts, text.fold).test
    place = [one.id for one in test].index(text.key)
    return Evidence(test[place], run.experiment.classes, *tokens.of(place))


def find_text(experiment: Experiment, key: str) -> Text:
    if text := experiment.texts.filter(key__in=[key, key.removesuffix(".txt")]).first():
        return text
    raise InputError(f'"{experiment}" has no text with the id "{key}".')
