"""This module works out the progress of a run, as its pages show it."""

from dataclasses import dataclass

from modeling.classifiers.data.texts import ALL_DATA
from modeling.identification.runs import finished_folds, jobs_of, planning_jobs
from modeling.models import Run
from worker.summary import Summary


@dataclass(frozen=True)
class Progress:
    """Progress is a run's finished folds, and the state of its planning, evaluation and classifier jobs."""

    run: Run
    finished: list[int]  # folds
    has_classifier: bool
    planning: Summary
    evaluation: Summary
    classifier: Summary

    @property
    def work(self) -> Summary:
        """Return the jobs that the evaluation waits for: those that plan it, and then its parts."""
        return self.planning if self.planning.jobs else self.evaluation

    @property
    def is_active(self) -> bool:
        return bool(self.work.active or self.classifier.active)

    @property
    def left(self) -> list[int]:
        """Return the folds that were asked for and are not finished."""
        return sorted(set(self.run.folds) - set(self.finished))

    @property
    def state(self) -> str:
        if self.planning.active:
            return "estimating"
        return self.work.state if self.work.active or self.work.stopped else "ready" if self.left else "done"


def progress_of(run: Run) -> Progress:
    # The jobs are read before the folds, so that a job that ends in between can't make a run look unstarted.
    planning, evaluation, classifier = planning_jobs(run), jobs_of(run, run.folds), jobs_of(run, [ALL_DATA])
    finished = finished_folds(run)
    folds = [number for number in finished if number != ALL_DATA]
    return Progress(run, folds, ALL_DATA in finished, *map(Summary, (planning, evaluation, classifier)))
