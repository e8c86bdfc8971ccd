"""Starting the jobs that generate a study's stimuli. annotation/jobs.py does their work."""

from typing import Any

from annotation.definition import locked_draft
from annotation.models import Item, Study
from worker.models import Job, Queue
from worker.queueing import enqueue
from workspace.errors import InputError

BUILD = "annotation.build"
REPLACE = "annotation.replace"


def start_build(study: Study) -> Job:
    with locked_draft(study):
        if study.is_built:
            raise InputError(f'The stimuli of "{study.slug}" are already built.')
        return _start(study, BUILD, f"Build the stimuli of {study.slug}")


def start_replacement(item: Item) -> Job:
    study = item.study
    with locked_draft(study):
        if study.spec.stimuli:
            raise InputError("Ready-made stimuli have no spare items. Edit this one's texts in the admin.")
        return _start(study, REPLACE, f"Replace item {item} of {study.slug}", item=int(item.label))


def _start(study: Study, kind: str, title: str, **arguments: Any) -> Job:
    queue = Queue.GPU if any(system.uses_gpu for system in study.spec.systems) else Queue.CPU
    study.job = enqueue(study.team, kind, title, queue, study_id=study.pk, **arguments)
    study.save(update_fields=["job"])
    return study.job
