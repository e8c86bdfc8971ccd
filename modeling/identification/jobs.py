"""This module runs the jobs of identification experiments."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import TypeVar

from django.db.models import Model, QuerySet

from modeling.classifiers.data.texts import ALL_DATA, fold_of
from modeling.classifiers.methods.registry import Request
from modeling.classifiers.runs.cost import measure_pace
from modeling.classifiers.runs.parts import (
    PartInputs,
    common_versions,
    evaluate_part,
    labels_of_parts,
    save_part,
)
from modeling.identification.bases import base_folder, measure_overlap
from modeling.identification.checkpoints import StoredCheckpoints
from modeling.identification.classifiers import LABEL, classifier_of
from modeling.identification.experiments import texts_of
from modeling.identification.runs import PART, PLAN, SCORES, locked, queue_parts, storage_prefix
from modeling.models import Labelling, Part, Run
from worker.attempts import Attempt
from worker.registry import handles
from workspace.core.errors import InputError
from workspace.core.phrasing import pairs
from workspace.storage.folders import delete_on_commit, storing

Row = TypeVar("Row", bound=Model)


def _existing(rows: QuerySet[Row]) -> Row:
    """Return the job's row, which is gone if the run was deleted while the job waited."""
    if row := rows.first():
        return row
    raise InputError("The run has been deleted since this job was made.")


@handles(PLAN)
def plan(attempt: Attempt, run_id: int) -> None:
    """Settle a run's settings on this machine and time it. If the run has been started, queue its parts."""
    started, runs = perf_counter(), Run.objects.filter(pk=run_id)
    run = _existing(runs)
    attempt.report("Loading the model")
    texts = texts_of(run.experiment)
    with base_folder(run) as base:
        method = Request(**run.request).settle(run.method, texts, base)
        attempt.report("Timing a few steps")
        pace, provenance = measure_pace(method.starting_from(base), fold_of(texts, 1).train, started)
    provenance |= measure_overlap(run)
    print(pairs(method.model_dump() | provenance))
    with attempt.publishing(locked(run.experiment)):
        runs.update(settings=method.model_dump(), pace=asdict(pace), provenance=provenance)
        if (run := _existing(runs)).started:
            queue_parts(run, run.folds)


@handles(PART)
def train_part(attempt: Attempt, epochs: int = 0) -> None:
    """Train one part, and store its scores or, for the classifier on all the data, its model.

    `epochs` is for that classifier alone.
    """
    part = _existing(Part.objects.filter(job=attempt.job_id))
    run, experiment = part.run, part.run.experiment
    attempt.report("Loading the model")
    label = labels_of_parts(run.settled, experiment.classes)[part.place]
    fold = fold_of(texts_of(experiment), part.fold)
    checkpoints = StoredCheckpoints(attempt, part)
    with TemporaryDirectory() as scratch, base_folder(run) as base, ExitStack() as stack:
        folder, method = Path(scratch), run.settled.starting_from(base)
        inputs = PartInputs(method, fold, label, experiment.protocol.seed, run.provenance.get("revision"))
        if part.fold == ALL_DATA:
            provenance = save_part(inputs, attempt.report, epochs, folder, checkpoints)
            provenance |= {"epochs": str(epochs)}
        else:
            content, provenance = evaluate_part(inputs, attempt.report, checkpoints)
            (folder / SCORES).write_bytes(content)
        part.provenance = provenance | common_versions()
        print(pairs(part.provenance))
        prefix, base_files = f"{storage_prefix(run)}/{part.pk}", []
        if base and (part.fold, part.place) == (ALL_DATA, 0) and method.needs_base:
            base_files = stack.enter_context(storing(base, f"{prefix}-base"))  # the model may be deleted
        with storing(folder, prefix) as part.files, attempt.publishing(locked(experiment)):
            part.save(update_fields=["files", "provenance"])
            if base_files:
                Run.objects.filter(pk=run.pk).update(base_files=base_files)
            delete_on_commit(checkpoints.prefix)


@handles(LABEL)
def label(attempt: Attempt) -> None:
    """Label new texts with a run's classifier, and store the predictions."""
    labelling = _existing(Labelling.objects.filter(job=attempt.job_id))
    attempt.report("Loading the model")
    predictions = classifier_of(labelling.run).label(
        [text for _, text in labelling.texts],
        lambda done: attempt.report("Labelling", int(1000 * done), 1000),
    )
    with attempt.publishing():
        Labelling.objects.filter(pk=labelling.pk).update(predictions=list(map(asdict, predictions)))
