"""Storing experiments and reading their texts back."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import PurePath

from django.db import IntegrityError, transaction

from modeling.classifiers.data.protocol import Protocol, arrange
from modeling.classifiers.data.texts import LabelledCorpus, LabelledText, classes_of
from modeling.models import Experiment, Text
from workspace.errors import InputError
from workspace.fields import MAX_LABEL
from workspace.models import Team
from workspace.naming import check_name, name_after

COLUMNS = ("label", "text", "author", "prompt", "proficiency", "split", "fold")


def store_experiment(
    team: Team,
    corpus: LabelledCorpus,
    protocol: Protocol,
    *,
    other: LabelledCorpus | None = None,
    ids: Sequence[str] = (),
    slug: str = "",
) -> tuple[Experiment, bool]:
    """The team's experiment with the same texts, folds and seed, or a new one; and whether it is new."""
    if slug:
        check_name(slug, "an experiment")
    arranged = arrange(corpus, protocol, other, ids)
    content = hashlib.sha256(f"{protocol.seed} {arranged.evaluation}".encode())
    for text in sorted(arranged.texts, key=lambda text: text.id):
        content.update(json.dumps([text.id, *(getattr(text, column) for column in COLUMNS)]).encode())
    names = [PurePath(one.name).name for one in (corpus, other) if one]
    try:
        with transaction.atomic():
            Team.objects.select_for_update().get(pk=team.pk)  # two commands may bring the same file at once
            twins = Experiment.objects.filter(team=team, checksum=content.hexdigest())
            if twin := (twins.filter(slug=slug) if slug else twins).last():
                return twin, False
            experiment = Experiment.objects.create(
                team=team,
                slug=slug
                or name_after(names[0], "experiment", lambda s: Experiment.objects.filter(slug=s).exists()),
                checksum=content.hexdigest(),
                source=", tested on ".join(names),
                layout=corpus.layout,
                evaluation=arranged.evaluation,
                folds=arranged.folds,
                protocol_data=protocol.model_dump(),
                classes=classes_of(arranged.texts),
                warnings=arranged.warnings,
            )
            rows = (
                Text(experiment=experiment, position=n, key=text.id, **{c: getattr(text, c) for c in COLUMNS})
                for n, text in enumerate(sorted(arranged.texts, key=_natural_order), 1)
            )
            Text.objects.bulk_create(rows, batch_size=500)
    except IntegrityError as error:
        raise InputError(f'The experiment "{slug}" has other texts or folds. Choose another name.') from error
    return experiment, True


def _natural_order(text: LabelledText) -> tuple[int, str]:
    """By id, with 2 before 10. The order of a file's rows then changes no result."""
    return len(text.id) if text.id.isdigit() else MAX_LABEL + 1, text.id


def texts_of(experiment: Experiment) -> list[LabelledText]:
    return [LabelledText(*row) for row in experiment.texts.values_list("key", *COLUMNS)]


def find_experiment(slug: str) -> Experiment:
    if experiment := Experiment.objects.filter(slug=slug).first():
        return experiment
    raise InputError(f'There is no experiment "{slug}". `evalplatform identify list` shows them.')
