"""This module stores a run that shards have done, as if its jobs had run here."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.utils import timezone

from modeling.classifiers.methods.registry import ENSEMBLE
from modeling.classifiers.shards.merge import Merged
from modeling.classifiers.shards.plan import Plan, PlannedPart
from modeling.identification import runs
from modeling.identification.experiments import store_experiment
from modeling.models import Experiment, Part, Run
from worker.models import Job
from workspace.models import Team
from workspace.storage.folders import delete_on_commit, storing


def import_run(team: Team, merged: Merged, slug: str = "") -> Run:
    """Store a merged run in the team's experiment with the same texts and folds, creating that if need be.

    Importing the same run again adds only what is missing.
    """
    plan = merged.plan
    experiment, _ = store_experiment(team, plan.experiment, slug or plan.name)
    with runs.locked(experiment):
        members = {name: _member(experiment, plan, name) for name in plan.methods}
        if (run := members.get(plan.asked.method)) is None:
            run = _run(experiment, plan, ENSEMBLE, {"members": [member.pk for member in members.values()]})
            run.members.set(members.values())
    for name, member in members.items():
        for fold in sorted(set(plan.asked.folds) - set(runs.finished_folds(member))):
            _store_fold(member, merged, [p for p in plan.parts if (p.member, p.fold) == (name, fold)])
    return run


def _member(experiment: Experiment, plan: Plan, name: str) -> Run:
    request = plan.asked.requests[name].model_dump()
    return _run(experiment, plan, name, request, settings=plan.methods[name].model_dump())


def _run(experiment: Experiment, plan: Plan, method: str, request: dict[str, Any], **fields: Any) -> Run:
    """Return the run that this plan was imported as before, or a new one."""
    provenance = {"plan": plan.identity, "revision": plan.revisions.get(method)}
    return experiment.runs.filter(method=method, provenance__plan=plan.identity).first() or runs.new_run(
        experiment, method, request, provenance=provenance, folds=plan.asked.folds, started=True, **fields
    )


def _store_fold(run: Run, merged: Merged, parts: list[PlannedPart]) -> None:
    """Store all of a fold's parts or none, or a fold that lacks a class would pass for finished."""
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        files = {}
        for part in parts:  # before the transaction, which would keep subjects waiting through an upload
            (Path(scratch) / runs.SCORES).write_bytes(merged.parts[part].read())
            prefix = f"{runs.storage_prefix(run)}/{part.name}"
            files[part] = stack.enter_context(storing(Path(scratch), prefix))
        with runs.locked(run.experiment):
            is_taken = run.parts.filter(fold=parts[0].fold).exists()  # by another import, or by jobs here
            for part, keys in files.items():
                if is_taken:
                    delete_on_commit(keys[0].rpartition("/")[0])
                else:
                    _add_part(run, part, keys, merged.parts[part].provenance)


def _add_part(run: Run, part: PlannedPart, files: list[str], provenance: dict[str, str]) -> None:
    """Record a part with a job that is done, as finished folds are known by their jobs."""
    job = Job.objects.create(
        team=run.experiment.team,
        kind=runs.PART,
        title=runs.part_title(run, part.fold, part.label),
        queue=runs.queue_of(run),
        state=Job.State.DONE,
        ended_at=timezone.now(),
        log=f"Imported from shard {part.shard}.\n",
    )
    Part.objects.create(
        run=run, fold=part.fold, place=part.place, job=job, files=files, provenance=provenance
    )
