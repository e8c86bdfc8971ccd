"""This module adds, starts, stops and deletes runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from modeling.classifiers.data.protocol import checked_folds
from modeling.classifiers.data.texts import ALL_DATA
from modeling.classifiers.methods.method import NeuralMethod
from modeling.classifiers.methods.registry import ENSEMBLE, METHODS, requests_for
from modeling.classifiers.runs.parts import labels_of_parts
from modeling.identification.bases import checksum_of, trained_base
from modeling.identification.experiments import texts_of
from modeling.models import Experiment, Labelling, Part, Run
from worker.models import Job, Queue
from worker.queueing import cancel_all, enqueue, retry
from workspace.core.errors import InputError
from workspace.core.phrasing import listed
from workspace.storage.folders import delete_on_commit

PLAN, PART = "identification.plan", "identification.part"
SCORES = "scores.npz"  # a finished part's file


@contextmanager
def locked(experiment: Experiment) -> Iterator[None]:
    """Lock the experiment for a transaction, as whatever changes its runs or parts must do."""
    with transaction.atomic():
        if not Experiment.objects.select_for_update().filter(pk=experiment.pk).first():
            raise InputError("The experiment has been deleted.")
        yield


def add_run(
    experiment: Experiment,
    method: str,
    preset: str | None,
    given: dict[str, Any],
    folds: Sequence[int] = (),
    *,
    again: bool = False,
) -> Run:
    """Return the run that was asked for in the same way before, or a new one. Only its planning starts."""
    wanted = checked_folds(experiment.folds, folds)
    asked = requests_for(method, preset, given, checksum_of(trained_base(method, given, experiment.team)))
    requests = {name: request.model_dump() for name, request in asked.items()}
    with locked(experiment):
        if method != ENSEMBLE:
            return _run_for(experiment, method, requests[method], wanted, again)
        members = [
            (not again and _reusable_member(experiment, name, request, wanted))
            or _run_for(experiment, name, request, wanted, again)
            for name, request in requests.items()
        ]
        run = _run_for(experiment, ENSEMBLE, {"members": [member.pk for member in members]}, wanted, False)
        run.members.set(members)
        run.members.update(unasked=False)
        return run


def _reusable_member(
    experiment: Experiment, method: str, request: dict[str, Any], folds: list[int]
) -> Run | None:
    """Return a run that an ensemble can reuse, as it has every setting asked for.

    Of several, it is the newest of those that have finished most of the folds.
    """
    preset, given = request["preset"], request["given"]
    asked = METHODS[method].preset(preset, given) if preset else given
    runs = [
        run
        for run in experiment.runs.filter(method=method, settings__isnull=False).order_by("-pk")
        if all(value in (run.settled.model_dump().get(key), "auto") for key, value in asked.items())
        and request["checksum"] in (None, run.request["checksum"])
        and _balances_alike(run, request)
    ]
    return max(runs, key=lambda run: len(set(folds) & set(finished_folds(run))), default=None)


def _balances_alike(run: Run, request: dict[str, Any]) -> bool:
    """Say whether a run balances the classes as the request would. One that was stored earlier may not."""
    if run.settings is None:
        return True
    wanted = METHODS[run.method].balancing(request["given"], texts_of(run.experiment))
    return wanted.items() <= run.settings.items()


def _run_for(
    experiment: Experiment, method: str, request: dict[str, Any], folds: list[int], again: bool
) -> Run:
    """Return the newest run with this very request, or a new one, and have its settings settled."""
    earlier = (run for run in experiment.runs.filter(method=method).reverse() if run.request == request)
    run = None if again else next((run for run in earlier if _balances_alike(run, request)), None)
    run = run or new_run(experiment, method, request)
    run.folds, run.unasked = folds, False
    if method != ENSEMBLE and run.settings is None:
        _plan(run)
    run.save()
    return run


def new_run(experiment: Experiment, method: str, request: dict[str, Any], **fields: Any) -> Run:
    """Create the experiment's next run of a method. The caller must have locked the experiment.

    A run that nobody asked for gives up its name, so that a script's runs have the names that it expects.
    """
    earlier = experiment.runs.filter(method=method)
    number = free = _next_number(earlier)
    if not fields.get("unasked"):
        number = _next_number(earlier.filter(unasked=False))
        earlier.filter(number=number).update(number=free)
    return Run.objects.create(experiment=experiment, method=method, number=number, request=request, **fields)


def _next_number(runs: QuerySet[Run]) -> int:
    return (runs.aggregate(last=Max("number"))["last"] or 0) + 1


def _plan(run: Run) -> None:
    """Settle a run's settings. A network's depend on the worker's machine, so a job finds them."""
    kind = METHODS[run.method]
    if not issubclass(kind, NeuralMethod):
        run.settings = kind.for_experiment(None, run.request["given"], texts_of(run.experiment)).model_dump()
    elif run.planning is None:
        title = f"{run.experiment}: {run}, estimate"
        run.planning = enqueue(run.experiment.team, PLAN, title, Queue.GPU, run_id=run.pk)
    elif run.planning.can_retry:
        retry(run.planning)


def start_run(run: Run) -> None:
    """Queue the jobs that the run's folds still lack. A run that is being planned does so when that ends."""
    with locked(run.experiment):
        Run.objects.filter(pk=run.pk).update(started=True, folds=run.folds)
        for member in Run.objects.filter(pk__in=[member.pk for member in run.trained]):
            member.started = True
            member.folds = sorted({*run.folds, *member.folds})
            if member.settings is None:
                _plan(member)
            else:
                queue_parts(member, run.folds)
            member.save()


def queue_parts(run: Run, folds: Sequence[int], **arguments: Any) -> None:
    """Queue a job for each part of these folds that has none, and retry those that stopped."""
    experiment, method = run.experiment, run.settled
    parts = {(part.fold, part.place): part for part in run.parts.select_related("job")}
    for fold in folds:
        for place, label in enumerate(labels_of_parts(method, experiment.classes)):
            if (part := parts.get((fold, place))) is None:
                job = enqueue(experiment.team, PART, part_title(run, fold, label), queue_of(run), **arguments)
                Part.objects.create(run=run, fold=fold, place=place, job=job)
            elif part.job.can_retry:
                retry(part.job)


def part_title(run: Run, fold: int, label: str) -> str:
    """Return the title of a part's job."""
    steps = [str(run), "all the data" if fold == ALL_DATA else f"fold {fold}", label]
    return f"{run.experiment}: {', '.join(filter(None, steps))}"


def queue_of(run: Run) -> Queue:
    return Queue.GPU if issubclass(METHODS[run.method], NeuralMethod) else Queue.CPU


def finished_folds(run: Run) -> list[int]:
    """Return the numbers of the run's finished folds, with ALL_DATA if its classifier is trained."""
    finished = []
    for member in run.trained:
        parts = list(member.parts.values_list("fold", "job__state"))
        unfinished = {fold for fold, state in parts if state != Job.State.DONE}
        finished.append({fold for fold, _ in parts} - unfinished)
    return sorted(set.intersection(*finished))


def jobs_of(run: Run, folds: Sequence[int]) -> list[Job]:
    """Return the jobs of the run's parts in these folds."""
    parts = Part.objects.filter(run__in=run.trained, fold__in=folds)
    return list(Job.objects.filter(pk__in=parts.values("job")).defer("log").order_by("pk"))


def planning_jobs(run: Run) -> list[Job]:
    """Return the jobs that plan the run or its members, and have not succeeded."""
    return [member.planning for member in run.trained if member.planning and member.settings is None]


def stop_run(run: Run) -> None:
    """Cancel all of the run's jobs. Finished parts and checkpoints stay."""
    with locked(run.experiment):
        cancel_all(_all_jobs(run.trained))


def _all_jobs(runs: Sequence[Run]) -> QuerySet[Job]:
    return Job.objects.filter(
        Q(pk__in=Part.objects.filter(run__in=runs).values("job"))
        | Q(pk__in=Labelling.objects.filter(run__in=runs).values("job"))
        | Q(pk__in=[run.planning_id for run in runs if run.planning_id])
    )


def storage_prefix(run: Run) -> str:
    """Return the prefix of the storage keys of all the run's files."""
    return f"experiments/{run.experiment_id}/{run.pk}"


def delete_run(run: Run) -> None:
    """Delete a run with its files, and cancel its jobs. An ensemble's member is refused."""
    with locked(run.experiment):
        if ensemble := run.ensembles.first():
            raise InputError(f'"{run.name}" is a member of "{ensemble.name}". Delete that first.')
        cancel_all(_all_jobs([run]))
        delete_on_commit(storage_prefix(run))
        run.delete()


def delete_experiment(experiment: Experiment) -> None:
    """Delete an experiment with its runs and their files, and cancel their jobs."""
    with locked(experiment):
        cancel_all(_all_jobs(list(experiment.runs.all())))
        delete_on_commit(f"experiments/{experiment.pk}")
        experiment.delete()


def find_run(experiment: Experiment, name: str) -> Run:
    runs = {run.name: run for run in experiment.runs.all()}
    if name not in runs:
        raise InputError(f'"{experiment}" has no run "{name}". It has: {listed(runs, 30) or "none"}.')
    return runs[name]
