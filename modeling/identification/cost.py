"""What is left of a run, in time and disk."""

from collections.abc import Sequence
from functools import partial
from statistics import mean

from modeling.classifiers.data.texts import ALL_DATA
from modeling.classifiers.runs.cost import Pace, estimate
from modeling.identification.experiments import texts_of
from modeling.identification.runs import finished_folds
from modeling.models import Run
from worker.models import Job
from workspace.core.phrasing import counted, duration, size


def estimate_in_words(run: Run, folds: Sequence[int]) -> str:
    """For the jobs that aren't done. Empty where nothing is left that is timed."""
    return " ".join(
        _in_words(member, left)
        for member in run.trained
        if member.pace and (left := sorted(set(folds) - set(finished_folds(member))))
    )


def _in_words(run: Run, folds: list[int]) -> str:
    pace, experiment = Pace(**run.pace or {}), run.experiment
    estimated = partial(estimate, run.settled, pace, texts_of(experiment), seed=experiment.protocol.seed)
    whole, done = estimated(folds), run.parts.filter(job__state=Job.State.DONE)
    jobs = whole.jobs - done.filter(fold__in=folds).count()
    seconds = whole.seconds * jobs / whole.jobs
    # Whole jobs say more than the few steps that were timed, when the machine may have been busy.
    unbroken = done.exclude(fold=ALL_DATA).filter(job__attempt=1)
    if timed := list(unbroken.values_list("job__started_at", "job__ended_at")):
        taken = mean((end - start).total_seconds() for start, end in timed if start and end)
        expected = estimated([1])
        seconds *= taken / (expected.seconds / expected.jobs)
    return (
        f"{run}: {counted(jobs, 'job')}, about {duration(seconds)} for one worker on {pace.device}, "
        f"and {size(whole.bytes * jobs // whole.jobs)} of disk."
    )
