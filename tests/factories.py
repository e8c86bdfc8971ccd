from annotation.design.grid import Cell, Texts
from annotation.reports.exports import build_table
from annotation.spec.study import parse_spec
from annotation.studies.build_jobs import start_build
from annotation.studies.drafts import create_study
from annotation.studies.lifecycle import open_study
from modeling.corpora import store_corpus
from modeling.models import Corpus
from modeling.text.documents import Document
from tests.texts import made_up_sentences, made_up_texts
from worker.attempts import claim
from worker.execution import execute
from workspace.teams.access import default_team

SYSTEMS = ["Gold", "Neural", "Markov"]
GOLD, MARKOV = {"name": "Gold", "kind": "gold"}, {"name": "Markov", "kind": "markov"}


def tasks(**subjects):
    return [{"kind": kind, "subjects": number} for kind, number in subjects.items()]


def ready_made_spec(**changes):
    return parse_spec(
        {"slug": "study", "title": "Texts", "stimuli": "texts.csv", "tasks": tasks(ranking=2)} | changes
    )


def generated_spec(**changes):
    data = {"slug": "study", "title": "Texts", "language": "it", "corpus": "corpus", "design": {"items": 4}}
    return parse_spec(data | {"systems": [GOLD, MARKOV], "tasks": tasks(ranking=4)} | changes)


def draft(items=3, conditions=("short",), texts=None, **changes):
    texts = texts or made_up_texts(items, SYSTEMS, conditions)
    by_cell = {Cell(*cell): text for cell, text in texts.items()}
    return create_study(default_team(), ready_made_spec(**changes), Texts(by_cell))


def opened(**changes):
    study = draft(**changes)
    open_study(study)
    return study


def corpus(name="corpus", sentences=None):
    stored = Corpus.objects.filter(name=name).first()
    return stored or store_corpus(default_team(), name, map(Document, sentences or made_up_sentences(600)))


def unbuilt(**changes):
    corpus()
    return create_study(default_team(), generated_spec(**changes))


def run_here(job):
    """Without the subprocess, which has its own tests."""
    execute(claim(job.pk))
    job.refresh_from_db()
    return job


def built(**changes):
    study = unbuilt(**changes)
    job = run_here(start_build(study))
    assert (job.state, job.error) == ("done", "")
    study.refresh_from_db()
    return study


def rows(study, name, include=()):
    study.refresh_from_db()
    table = build_table(study, name, include)
    return [dict(zip(table.names, row, strict=True)) | table.facts for row in table.rows]
