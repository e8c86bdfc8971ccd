"""A copy of a study, filled with simulated subjects. They invent answers, and don't read the texts."""

from random import Random

from django.db import transaction

from annotation.answering import record_answer, start
from annotation.definition import clone_study
from annotation.lifecycle import close_study, open_study
from annotation.models import Study
from annotation.seating import join
from annotation.stimuli import check_study, stimuli_by_cell
from workspace.errors import InputError

SPREAD = 0.4  # of the items' and the subjects' effects, beside noise of 1


@transaction.atomic
def simulate_study(original: Study, slug: str | None = None) -> Study:
    if blocking := check_study(original).blocking:
        raise InputError(f"{blocking[0].topic}: {blocking[0].message}")
    study = clone_study(original, slug, ending="simulated")
    open_study(study)
    study.simulated = True
    study.save(update_fields=["simulated"])
    spec = study.spec
    rng = Random(f"{spec.seed}/simulation")
    # Gold seems the most natural, and the others less and less in the order in which they are listed.
    order = sorted(study.systems, key=lambda system: system != spec.gold_system)
    quality = {system: 0.6 - 1.2 * place / max(len(order) - 1, 1) for place, system in enumerate(order)}
    naturalness = {
        pk: rng.gauss(quality[cell.system], SPREAD) for cell, pk in stimuli_by_cell(study, "pk").items()
    }
    tasks = {task.kind: task for task in spec.tasks}
    while subject := join(study, f"simulated-{rng.getrandbits(64)}"):
        start(subject)
        task, leniency = tasks[subject.seat.task], rng.gauss(0, SPREAD)
        for trial in subject.seat.trials.order_by("number"):
            seems = [rng.gauss(naturalness[pk] + leniency, 1) for pk in trial.stimuli]
            record_answer(subject, trial, task.rules.simulate(seems, task.means_machine))
    close_study(study)
    return study
