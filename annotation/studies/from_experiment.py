"""An identification experiment as a study, in which people label the texts that the models were tested on."""

from itertools import chain, zip_longest
from random import Random

from pydantic import Field

from annotation.design.grid import POOLED, About, Cell, Texts
from annotation.models import Study
from annotation.spec.study import parse_spec
from annotation.studies.drafts import create_study, free_slug
from modeling.classifiers.data.texts import by_class
from modeling.identification.results import results_of
from modeling.models import Experiment
from workspace.core.errors import InputError
from workspace.fields import MAX_LABEL, MAX_TEXT, Label, SpecPart, Text


class Labelled(SpecPart):
    """The fields become flags and the admin's inputs."""

    slug: Label | None = Field(None, description="Default: the experiment's, ending in -people.")
    items: int = Field(
        100, ge=2, le=10_000, description="Texts, drawn evenly from the classes. Default: 100."
    )
    subjects: int = Field(12, ge=1, le=10_000, description="Default: 12.")
    items_per_subject: int = Field(25, ge=1, description="Default: 25.")
    question: Text | None = Field(None, description="Such as: What is the writer's native language?")
    language: Label = Field("en", description="Of the subjects' pages. Default: en.")


def study_of_experiment(experiment: Experiment, asked: Labelled) -> Study:
    """A draft. It keeps each finished run's predictions, so it outlives the experiment."""
    results = results_of(experiment)
    guesses: dict[str, dict[str, str]] = {}
    for outcome in results.outcomes:
        for text, predicted, *_ in results.predictions(outcome):
            guesses.setdefault(text.id, {})[outcome.title[:MAX_LABEL]] = predicted
    tested = [text for text in results.texts if text.fold is not None and len(text.text) <= MAX_TEXT]
    if not tested:
        raise InputError(f'"{experiment}" has no test text of up to {MAX_TEXT:,} characters.')
    Random(0).shuffle(tested)
    tested.sort(key=lambda text: -len(guesses.get(text.id, ())))  # where some runs lack folds
    chosen = list(filter(None, chain(*zip_longest(*by_class(tested).values()))))[: asked.items]
    texts = Texts({Cell(text.id, "text", POOLED): text.text for text in chosen})
    texts.about = {text.id: About("", text.label, guesses.get(text.id, {})) for text in chosen}
    task = asked.model_dump(include={"subjects", "items_per_subject", "question"})
    spec = {
        "slug": asked.slug or free_slug(experiment.slug, "people"),
        "title": "Labelling texts",
        "language": asked.language,
        "stimuli": f"the experiment {experiment.slug}",
        "tasks": [task | {"kind": "label", "classes": experiment.classes}],
    }
    return create_study(experiment.team, parse_spec(spec), texts)
