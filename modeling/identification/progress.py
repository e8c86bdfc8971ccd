"""How far a run has come."""

from dataclasses import dataclass

from modeling.classifiers.data.texts import ALL_DATA
from modeling.identification.runs import finished_folds, jobs_of, planning_jobs
from modeling.models import Run
from worker.summary import Summary


@dataclass(frozen=True)
class Standing:
    run: Run
    finished: list[int]  # folds
    has_classifier: bool
    planning: Summary
    evaluation: Summary
    classifier: Summary

    @property
    def work(self) -> Summary:
        return self.planning if self.planning.jobs else self.evaluation

    @property
    def is_active(self) -> bool:
        return bool(self.work.active or self.classifier.active)

    @property
    def left(self) -> list[int]:
        """Of the folds that were asked for."""
        return sorted(set(self.run.folds) - set(self.finished))

    @property
    def state(self) -> str:
        if self.planning.active:
            return "estimating"
        return self.work.state if self.work.active or self.work.stopped else "ready" if self.left else "done"


def standing_of(run: Run) -> Standing:
    # The jobs are read before the folds, so that a job that ends in between can't make a run look unstarted.
    planning, evaluation, classifier = planning_jobs(run), jobs_of(run, run.folds), jobs_of(run, [ALL_DATA])
    finished = finished_folds(run)
    folds = [number for number in finished if number != ALL_DATA]
    return Standing(run, folds, ALL_DATA in finished, *map(Summary, (planning, evaluation, classifier)))
