"""This module creates, resumes and deletes trained models."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import ProtectedError

from modeling.corpora import delete_corpus, documents_of
from modeling.lm.settings import ChainSettings, NetworkSettings, Settings
from modeling.models import Corpus, TrainedModel
from modeling.text.prefixes import checked_prefix, missing_labels
from modeling.training.references import Reference
from worker.attempts import Attempt
from worker.models import Job, Queue
from worker.queueing import cancel_all, enqueue
from workspace.core.errors import InputError
from workspace.core.slugs import check_name
from workspace.fields import validated
from workspace.models import Team
from workspace.storage.folders import delete_on_commit

PREPARE = "model.prepare"
TRAIN = "model.train"
MAX_SOURCES = 50


def find_model(name: str) -> TrainedModel:
    if model := TrainedModel.objects.filter(name=name).first():
        return model
    raise InputError(f'There is no model "{name}". `evalplatform model list` shows them.')


def require_free_name(name: str) -> None:
    """Refuse a model name that is invalid or already taken."""
    check_name(name, "a model")
    if TrainedModel.objects.filter(name=name).exists():
        raise _name_taken(name)


def _name_taken(name: str) -> InputError:
    return InputError(
        f'There is already a model "{name}". Choose another name, or resume or delete that one.'
    )


def create_model(
    team: Team, name: str, settings: Settings, sources: Sequence[tuple[Corpus, str]]
) -> TrainedModel:
    """Create a model and queue its first job. Each source is a corpus with its prefix."""
    require_free_name(name)
    sources = _checked_sources(sources)
    model = TrainedModel(team=team, name=name, kind=settings.kind, settings_data=settings.model_dump())
    if isinstance(settings, NetworkSettings) and settings.base:
        base = Reference.to(settings.base)
        if base.is_chain:
            raise InputError(
                f'Base: "{base.name}" is a Markov chain, and only a neural model can be continued.'
            )
        model.base, model.settings_data["base"] = base.trained, base.name
        if base.trained:  # so that a source of both has the same text held out
            unset = {"seed", "held_out"} - settings.model_fields_set
            model.settings_data |= {key: base.trained.settings_data[key] for key in unset}
    try:
        with transaction.atomic():
            model.job = next_job(model)
            model.save()
            for corpus, prefix in sources:
                model.sources.create(corpus=corpus, prefix=prefix)
    except IntegrityError as error:
        raise _name_taken(name) from error
    return model


def _checked_sources(sources: Sequence[tuple[Corpus, str]]) -> list[tuple[Corpus, str]]:
    if not 0 < len(sources) <= MAX_SOURCES:
        raise InputError(f"A model needs from 1 to {MAX_SOURCES} sources.")
    checksums = [corpus.checksum for corpus, _ in sources]
    checked = [(corpus, checked_prefix(prefix)) for corpus, prefix in sources]
    for corpus, prefix in checked:
        if checksums.count(corpus.checksum) > 1:
            raise InputError(f'The text of "{corpus}" is among the sources twice.')
        if absent := missing_labels(prefix, next(documents_of(corpus))):
            raise InputError(
                f'The prefix of "{corpus}" needs a {min(absent)}, and its first document has none.'
            )
    return checked


def next_job(model: TrainedModel) -> Job:
    """Queue the job that the model needs next: preparing its text, or training on it."""
    if model.token_files:
        return enqueue(model.team, TRAIN, f"Train {model}", Queue.GPU)
    title = f"Train {model}" if model.kind == ChainSettings.kind else f"Prepare the text of {model}"
    return enqueue(model.team, PREPARE, title, Queue.CPU)


@contextmanager
def locked(model: TrainedModel) -> Iterator[None]:
    """Open a transaction that locks the model's row, and fail if the model has been deleted."""
    with transaction.atomic():
        if not TrainedModel.objects.select_for_update().filter(pk=model.pk).exists():
            raise InputError(f'The model "{model}" has been deleted.')
        yield


def model_of(attempt: Attempt) -> TrainedModel:
    """Return the model that a job works on.

    It fails if the model has a newer job, because an old job that is retried must not run beside that one.
    """
    if model := TrainedModel.objects.filter(job=attempt.job_id).first():
        return model
    raise InputError("The model has been resumed or deleted since this job was made.")


def resume(model: TrainedModel, changes: dict[str, Any]) -> None:
    """Queue a job that resumes training from the last checkpoint. `changes` are to ADJUSTABLE settings."""
    with locked(model):
        model.refresh_from_db()
        if model.files:
            raise InputError(f'"{model}" is finished. To train it further, make it the base of a new model.')
        # One that was stopped by SIGTERM waits in the queue, and gives way to the new job.
        waiting = Job.objects.filter(pk=model.job_id, state=Job.State.QUEUED, attempt__gt=0)
        if not cancel_all(waiting) and model.job.is_active:
            raise InputError(f'Job {model.job.pk} is still working on "{model}". Wait for it, or cancel it.')
        if changes and model.kind == ChainSettings.kind:
            raise InputError("A Markov chain has no such setting.")
        if changes:
            settings = validated(NetworkSettings, model.settings_data | changes)
            model.settings_data = settings.checked().model_dump()
        model.job = next_job(model)
        model.save(update_fields=["settings_data", "job"])


def delete_model(model: TrainedModel) -> None:
    """Delete a model with its files, and its held-out corpora unless something else uses them."""
    with locked(model):
        model.refresh_from_db()
        held_out = {model.held_out, *(source.held_out for source in model.sources.all())}
        cancel_all(Job.objects.filter(pk=model.job_id))
        delete_on_commit(model.storage)
        try:
            model.delete()
        except ProtectedError as error:
            raise InputError(f'"{model}" is used by a study or continued by a model, so it stays.') from error
        for corpus in filter(None, held_out):
            with suppress(InputError):
                delete_corpus(corpus)
