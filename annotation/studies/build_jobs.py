"""This module starts the jobs that generate a study's stimuli. annotation/jobs.py does their work."""

from annotation.generation.supplied import Supplied
from annotation.models import Item, Study
from annotation.stimuli import continuations
from annotation.stimuli.store import clear_stimuli, require_supplied
from annotation.studies.drafts import locked_draft, require_draft
from worker.models import Job, Queue
from worker.queueing import enqueue
from workspace.core.errors import InputError

# Queued jobs are stored under these names, so they must never change.
BUILD = "annotation.build"
DRAW = "annotation.draw"
REPLACE = "annotation.replace"


def start_build(study: Study) -> Job:
    """Queue the job that generates a draft's stimuli.

    While a "file" system has no continuations, the job only draws the prompts.
    """
    with locked_draft(study):
        if study.is_built:
            raise InputError(f'The stimuli of "{study.slug}" are already built.')
        require_supplied(study)
        if continuations.awaited(study):
            return start_drawing(study)
        return _start(study, BUILD, f"Build the stimuli of {study.slug}")


def start_drawing(study: Study) -> Job:
    """Queue the job that draws the prompts for a draft's "file" systems."""
    with locked_draft(study):
        continuations.require_file_system(study)
        return _start(study, DRAW, f"Draw the prompts of {study.slug}")


def supply(study: Study, system: str, supplied: Supplied) -> Job | None:
    """Store a system's continuations in place of its earlier ones, and discard any stimuli.

    Return the job that builds the stimuli anew, or None while another system's file is missing.
    """
    require_draft(study)
    continuations.require_file_system(study, system)
    prompts = continuations.prompts_of(study)
    supplied.require_enough(system, prompts)  # before the lock, which subjects of other studies may wait for
    with locked_draft(study):
        continuations.require_file_system(study, system)
        if continuations.prompts_of(study) != prompts:
            raise InputError(f'"{study.slug}" has just been changed. Supply the file again.')
        clear_stimuli(study)
        continuations.store_prompts(study, prompts)
        continuations.store_supplied(study, system, supplied)
        return None if continuations.awaited(study) else start_build(study)


def start_replacement(item: Item) -> Job:
    """Queue the job that replaces a draft's item with the next spare sentence."""
    study = item.study
    with locked_draft(study):
        if study.spec.stimuli:
            raise InputError("Ready-made stimuli have no spare items. Edit this one's texts in the admin.")
        return _start(study, REPLACE, f"Replace item {item} of {study.slug}", item=int(item.label))


def _start(study: Study, kind: str, title: str, **arguments: int) -> Job:
    uses_gpu = kind != DRAW and any(system.uses_gpu for system in study.spec.systems)
    queue = Queue.GPU if uses_gpu else Queue.CPU
    study.job = enqueue(study.team, kind, title, queue, interactive=False, study_id=study.pk, **arguments)
    study.save(update_fields=["job"])
    return study.job
