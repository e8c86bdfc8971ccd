"""This module starts, runs and deletes evaluations. A new kind is a module and an entry in KINDS."""

from django.db import transaction

from modeling.evaluation.generation import Generation
from modeling.evaluation.inputs import Stash
from modeling.evaluation.perplexity import Perplexity
from modeling.evaluation.profile import Profiles
from modeling.evaluation.request import EvaluationRequest
from modeling.models import Evaluation
from worker.attempts import Attempt
from worker.models import Job
from worker.queueing import cancel_all, enqueue
from worker.registry import handles
from workspace.core.errors import InputError
from workspace.storage.folders import delete_on_commit
from workspace.tables.table import Table

EVALUATE = "evaluation.run"
KINDS: dict[str, type[EvaluationRequest]] = {kind.kind: kind for kind in (Perplexity, Profiles, Generation)}


def find_evaluation(number: int) -> Evaluation:
    if evaluation := Evaluation.objects.filter(pk=number).first():
        return evaluation
    raise InputError(f"There is no evaluation {number}. `evalplatform evaluation list` shows them.")


def request_of(evaluation: Evaluation) -> EvaluationRequest:
    """Rebuild the request that an evaluation stores."""
    return KINDS[evaluation.kind].model_validate(evaluation.request)


@transaction.atomic
def start_evaluation(stash: Stash, request: EvaluationRequest) -> Evaluation:
    """Check a request, store it as an evaluation, and queue its job."""
    request.check()
    job = enqueue(stash.team, EVALUATE, request.title, request.queue, interactive=request.is_interactive)
    return Evaluation.objects.create(
        team=stash.team, kind=request.kind, job=job, request=request.model_dump(), storage=stash.prefix
    )


@handles(EVALUATE)
def evaluate(attempt: Attempt) -> None:
    """Run the job's evaluation, store the result, and delete the input files."""
    rows = Evaluation.objects.filter(job=attempt.job_id)
    if not (evaluation := rows.first()):
        raise InputError("The evaluation has been deleted since this job was made.")
    result = request_of(evaluation).run(attempt)
    with attempt.publishing():
        rows.update(result=result)
        delete_on_commit(evaluation.storage)


def tables_of(evaluation: Evaluation) -> dict[str, Table]:
    """Return a finished evaluation's tables by name. The first is the main one."""
    if evaluation.result is None:
        raise InputError(f"Evaluation {evaluation.pk} has no result: its job is {evaluation.job.state}.")
    return request_of(evaluation).tables(evaluation.result)


def figure_of(evaluation: Evaluation, file_format: str) -> bytes:
    """Draw a finished profile's figure, and return the file."""
    request = request_of(evaluation)
    if not isinstance(request, Profiles) or evaluation.result is None:
        raise InputError("Only a finished profile has a figure.")
    return request.figure(evaluation.result, file_format)


@transaction.atomic
def delete_evaluation(evaluation: Evaluation) -> None:
    """Cancel an evaluation's job, and delete the evaluation with its input files."""
    cancel_all(Job.objects.filter(pk=evaluation.job_id))
    delete_on_commit(evaluation.storage)
    evaluation.delete()
