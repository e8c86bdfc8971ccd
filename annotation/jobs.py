"""Generating stimuli."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache

from annotation.building import BUILD, REPLACE
from annotation.definition import locked, require_draft
from annotation.design.generation import Outcome, complete_items
from annotation.design.items import draw_sentences
from annotation.design.spec import StudySpec
from annotation.models import Build, Study
from annotation.stimuli import store_generated
from annotation.systems.kind import Materials
from modeling.corpora import documents_of, find_corpus
from modeling.text.sentences import sentences_in
from worker.attempts import Attempt
from worker.registry import handles
from workspace.errors import InputError


@handles(BUILD)
def build(attempt: Attempt, study_id: int) -> None:
    study = _study_for(attempt, study_id)
    spec = study.spec
    design = spec.design
    outcome, provenance = _generate(attempt, spec, skip=0, wanted=design.items + len(design.replaced))
    # A later entry wins, so each replacement that the spec records takes the next spare, as it first did.
    numbers = [*range(1, design.items + 1), *design.replaced]
    with _publishing(attempt, study):
        store_generated(study, dict(zip(map(str, numbers), outcome.items, strict=True)))
        _record(Build(study=study, sentences_used=0, provenance=provenance), outcome)


@handles(REPLACE)
def replace(attempt: Attempt, study_id: int, item: int) -> None:
    study = _study_for(attempt, study_id)
    record = study.build
    outcome, provenance = _generate(attempt, study.spec, skip=record.sentences_used, wanted=1)
    with _publishing(attempt, study):
        store_generated(study, {str(item): outcome.items[0]})
        for system, now in provenance.items():  # such as another device, or a newer revision
            built_with = record.provenance[system]
            for key, value in now.items():
                built_with.pop(f"{key} for item {item}", None)
                if built_with.get(key) != value:
                    built_with[f"{key} for item {item}"] = value
        _record(record, outcome)
        study.spec_data = study.spec.with_replaced([*study.spec.design.replaced, item]).as_data()
        study.save(update_fields=["spec_data"])


def _study_for(attempt: Attempt, study_id: int) -> Study:
    """An old job that is retried must not undo what has happened since."""
    study = Study.objects.filter(pk=study_id, job=attempt.job_id).first()
    if study is None:
        raise InputError("The study has been changed or deleted since this job was made.")
    require_draft(study)
    return study


@contextmanager
def _publishing(attempt: Attempt, study: Study) -> Iterator[None]:
    with locked(study):
        _study_for(attempt, study.pk)
        with attempt.publishing():
            yield


def _generate(
    attempt: Attempt, spec: StudySpec, skip: int, wanted: int
) -> tuple[Outcome, dict[str, dict[str, str]]]:
    @cache
    def sentences_of(corpus: str) -> list[str]:
        return list(sentences_in(documents_of(find_corpus(corpus)), spec.language))

    corpus = str(spec.corpus)
    attempt.report("Drawing the items")
    sentences = draw_sentences(sentences_of(corpus), spec.design, spec.seed, corpus)
    print(f"Drew {len(sentences):,} of {len(sentences_of(corpus)):,} sentences, spares included.")
    completers = []
    for system in spec.systems:
        attempt.report(f"Preparing {system.name}")
        try:
            completers.append(system.prepare(Materials(spec.design, corpus, sentences, sentences_of)))
        except InputError as error:
            raise InputError(f'System "{system.name}": {error}') from error
    outcome = complete_items(sentences[skip:], wanted, completers, spec.design, spec.seed, attempt.report)
    for dropped in outcome.dropped:
        print(f"Dropped a sentence, as {dropped.system} {dropped.fault}: {dropped.sentence}")
    for completer in filter(lambda completer: completer.provenance, completers):
        print(
            f"{completer.name}: {', '.join(f'{key} {value}' for key, value in completer.provenance.items())}"
        )
    return outcome, {completer.name: completer.provenance for completer in completers}


def _record(record: Build, outcome: Outcome) -> None:
    record.sentences_used += len(outcome.items) + len(outcome.dropped)
    record.dropped += map(asdict, outcome.dropped)
    record.save()
