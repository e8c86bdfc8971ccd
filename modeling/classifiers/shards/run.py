"""Doing one shard's parts, in this process."""

from pathlib import Path

from modeling.classifiers.data.experiment import ExperimentData
from modeling.classifiers.runs.parts import Report, common_versions, evaluate_part
from modeling.classifiers.shards.files import FolderCheckpoints, drafting
from modeling.classifiers.shards.plan import PLAN, Asked, Plan, PlannedPart, make_plan, read_plan
from modeling.classifiers.shards.scores import checked_provenance, path_of, with_note
from workspace.core.errors import InputError
from workspace.core.phrasing import joined


def agreed_plan(folder: Path, experiment: ExperimentData, asked: Asked, name: str = "") -> Plan:
    """The first shard writes it. The others follow it, so that unlike machines train alike."""
    path = folder / PLAN
    if not path.exists():
        with drafting(path) as draft:
            draft.write_bytes(make_plan(experiment, asked, name).model_dump_json(indent=1).encode())
    plan = read_plan(path.read_bytes(), str(path))
    if experiment.checksum != plan.experiment.checksum and plan.experiment.would_now_be(experiment):
        experiment = plan.experiment  # its finished parts were trained on its own folds
    if differences := list(plan.differences(experiment, asked)):
        raise InputError(
            f"{folder} holds a run with {joined(differences)}. "
            "Give all its shards the same command, or name another folder."
        )
    return plan


def parts_left(folder: Path, plan: Plan, shard: int) -> list[PlannedPart]:
    left = []
    for part in (part for part in plan.parts if part.shard == shard):
        if (path := folder / path_of(part)).exists():
            checked_provenance(path.read_bytes(), str(path), plan, part)
            checkpoints_of(folder, plan, part).delete()  # a kill may have come just before that
        else:
            left.append(part)
    return left


def checkpoints_of(folder: Path, plan: Plan, part: PlannedPart) -> FolderCheckpoints:
    return FolderCheckpoints(folder / "checkpoints" / f"{part.name}-{plan.identity[:12]}")


def do_part(folder: Path, plan: Plan, part: PlannedPart, report: Report) -> None:
    """From its checkpoint. On SIGTERM it saves one, and raises `Terminated`."""
    checkpoints = checkpoints_of(folder, plan, part)
    scores, provenance = evaluate_part(plan.task(part), report, checkpoints)
    with drafting(folder / path_of(part)) as draft:
        draft.write_bytes(with_note(scores, plan, part, provenance | common_versions()))
    checkpoints.delete()
