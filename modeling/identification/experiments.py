"""This module stores experiments and reads their texts back."""

from django.db import IntegrityError, transaction

from modeling.classifiers.data.experiment import COLUMNS, ExperimentData
from modeling.classifiers.data.texts import LabelledText
from modeling.models import Experiment, Text
from workspace.core.errors import InputError
from workspace.core.slugs import check_name, name_after
from workspace.models import Team

STORED = (*COLUMNS, "copy_set")


def store_experiment(team: Team, data: ExperimentData, slug: str = "") -> tuple[Experiment, bool]:
    """Return the team's experiment with the same texts, folds and seed, and whether it had to be created."""
    if slug:
        check_name(slug, "an experiment")
    try:
        with transaction.atomic():
            Team.objects.select_for_update().get(pk=team.pk)  # two commands may bring the same file at once
            twins = Experiment.objects.filter(team=team, checksum=data.checksum)
            if twin := (twins.filter(slug=slug) if slug else twins).last():
                return twin, False
            experiment = Experiment.objects.create(
                team=team,
                slug=slug or name_after(data.files[0], "experiment", _is_taken),
                checksum=data.checksum,
                source=", tested on ".join(data.files),
                layout=data.layout,
                evaluation=data.evaluation,
                folds=data.folds,
                protocol_data=data.protocol.model_dump(),
                classes=data.classes,
                warnings=data.warnings,
            )
            rows = (
                Text(experiment=experiment, position=n, key=text.id, **{c: getattr(text, c) for c in STORED})
                for n, text in enumerate(data.texts, 1)
            )
            Text.objects.bulk_create(rows, batch_size=500)
    except IntegrityError as error:
        raise InputError(f'The experiment "{slug}" has other texts or folds. Choose another name.') from error
    return experiment, True


def _is_taken(slug: str) -> bool:
    return Experiment.objects.filter(slug=slug).exists()


def texts_of(experiment: Experiment) -> list[LabelledText]:
    """Read an experiment's texts from the database, in order."""
    return [LabelledText(*row) for row in experiment.texts.values_list("key", *STORED)]


def find_experiment(slug: str) -> Experiment:
    """Return the experiment with this slug, or raise InputError."""
    if experiment := Experiment.objects.filter(slug=slug).first():
        return experiment
    raise InputError(f'There is no experiment "{slug}". `evalplatform identify list` shows them.')
