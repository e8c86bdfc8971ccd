"""Starting, running and deleting evaluations. A new kind is a module and a name in KINDS."""

from django.db import transaction

from modeling.evaluation.generation import Generation
from modeling.evaluation.inputs import Stash
from modeling.evaluation.perplexity import Perplexity
from modeling.evaluation.profile import Profiles
from modeling.evaluation.request import Request
from modeling.models import Evaluation
from worker.attempts import Attempt
from worker.models import Job
from worker.queueing import cancel_all, enqueue
from worker.registry import handles
from workspace.core.errors import InputError
from workspace.storage.folders import delete_on_commit
from workspace.tables.table import Table

EVALUATE = "evaluation.run"
KINDS: dict[str, type[Request]] = {kind.kind: kind for kind in (Perplexity, Profiles, Generation)}


def find_evaluation(number: int) -> Evaluation:
    if evaluation := Evaluation.objects.filter(pk=number).first():
        return evaluation
    raise InputError(f"There is no evaluation {number}. `evalplatform evaluation list` shows them.")


def request_of(evaluation: Evaluation) -> Request:
    return KINDS[evaluation.kind].model_validate(evaluation.request)


@transaction.atomic
def start_evaluation(stash: Stash, request: Request) -> Evaluation:
    request.check()
    job = enqueue(stash.team, EVALUATE, request.title, request.queue, interactive=request.is_interactive)
    return Evaluation.objects.create(
        team=stash.team, kind=request.kind, job=job, request=request.model_dump(), storage=stash.prefix
    )


@handles(EVALUATE)
def evaluate(attempt: Attempt) -> None:
    rows = Evaluation.objects.filter(job=attempt.job_id)
    if not (evaluation := rows.first()):
        raise InputError("The evaluation has been deleted since this job was made.")
    result = request_of(evaluation).run(attempt)
    with attempt.publishing():
        rows.update(result=result)
        delete_on_commit(evaluation.storage)


def tables_of(evaluation: Evaluation) -> dict[str, Table]:
    if evaluation.result is None:
        raise InputError(f"Evaluation {evaluation.pk} has no result: its job is {evaluation.job.state}.")
    return request_of(evaluation).tables(evaluation.result)


def figure_of(evaluation: Evaluation, file_format: str) -> bytes:
    request = request_of(evaluation)
    if not isinstance(request, Profiles) or evaluation.result is None:
        raise InputError("Only a finished profile has a figure.")
    return request.figure(evaluation.result, file_format)


@transaction.atomic
def delete_evaluation(evaluation: Evaluation) -> None:
    cancel_all(Job.objects.filter(pk=evaluation.job_id))
    delete_on_commit(evaluation.storage)
    evaluation.delete()
