"""This module describes the time and disk space that the rest of a run will take, in words."""

from collections.abc import Sequence
from functools import partial
from statistics import mean

from modeling.classifiers.data.texts import ALL_DATA
from modeling.classifiers.runs.cost import Pace, estimate_cost
from modeling.identification.experiments import texts_of
from modeling.identification.runs import finished_folds
from modeling.models import Run
from worker.models import Job
from workspace.core.phrasing import counted, duration, size


def estimate_in_words(run: Run, folds: Sequence[int]) -> str:
    """Describe the cost of these folds' unfinished jobs, or return "" if none is left that is timed."""
    return " ".join(
        _in_words(member, left)
        for member in run.trained
        if member.pace and (left := sorted(set(folds) - set(finished_folds(member))))
    )


def _in_words(run: Run, folds: list[int]) -> str:
    pace, experiment = Pace(**run.pace or {}), run.experiment
    cost_of = partial(estimate_cost, run.settled, pace, texts_of(experiment), seed=experiment.protocol.seed)
    whole, done = cost_of(folds), run.parts.filter(job__state=Job.State.DONE)
    jobs = whole.jobs - done.filter(fold__in=folds).count()
    seconds = whole.seconds * jobs / whole.jobs
    # Whole jobs say more than the few steps that were timed, when the machine may have been busy.
    uninterrupted = done.exclude(fold=ALL_DATA).filter(job__attempt=1)
    if timed := list(uninterrupted.values_list("job__started_at", "job__ended_at")):
        taken = mean((end - start).total_seconds() for start, end in timed if start and end)
        expected = cost_of([1])
        seconds *= taken / (expected.seconds / expected.jobs)
    return (
        f"{run}: {counted(jobs, 'job')}, about {duration(seconds)} for one worker on {pace.device}, "
        f"and {size(whole.bytes * jobs // whole.jobs)} of disk."
    )
