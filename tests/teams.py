"""Accounts, and a team that has one of everything."""

from types import SimpleNamespace

from django.contrib.auth.models import Permission, User
from django.test import Client

from annotation.design.grid import Cell, Texts
from annotation.studies.drafts import create_study
from annotation.studies.lifecycle import open_study
from modeling.classifiers.data.experiment import arrange
from modeling.classifiers.data.protocol import Protocol
from modeling.corpora import store_corpus
from modeling.evaluation.evaluations import start_evaluation
from modeling.evaluation.generation import Generation
from modeling.evaluation.inputs import open_stash
from modeling.identification.classifiers import start_labelling, train_classifier
from modeling.identification.experiments import store_experiment
from modeling.lm.settings import ChainSettings
from modeling.text.documents import Document
from modeling.training.lifecycle import create_model
from modeling.training.references import Reference
from tests import factories
from tests.labelled import labelled_corpus
from tests.modeling import experiments
from tests.modeling.training import tiny
from tests.texts import made_up_sentences, made_up_texts
from tests.visitors import Visitor
from workspace.models import Team
from workspace.teams.memberships import join


def team(slug):
    return Team.objects.get_or_create(slug=slug, defaults={"name": slug.capitalize()})[0]


def member(username="ada", permissions=(), **roles):
    """`roles` are by team."""
    user = User.objects.create_user(username, password="correct horse")
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    for slug, role in roles.items():
        join(team(slug), user, role)
    return user


def client_of(user):
    client = Client()
    client.force_login(user)
    return client


def corpus_of(owner):
    return store_corpus(owner, f"{owner.slug}-corpus", map(Document, made_up_sentences(300)))


def chain_of(owner, corpus):
    settings = ChainSettings(held_out=10, language="it")
    return tiny.finished(create_model(owner, f"{owner.slug}-chain", settings, [(corpus, "")]))


def draft_of(owner, name="draft"):
    texts = made_up_texts(2, factories.SYSTEMS, ["short"])
    spec = factories.ready_made_spec(slug=f"{owner.slug}-{name}", title=f"{owner.slug} {name}")
    return create_study(owner, spec, Texts({Cell(*cell): text for cell, text in texts.items()}))


def study_of(owner):
    """Open, and with a finished subject and someone who was screened out."""
    study = draft_of(owner, "study")
    open_study(study)
    Visitor(study).finish()
    study.screened_out.create(label="x001", reason="quota", token="x", consented_at=study.opened_at)
    return study


def experiment_of(owner):
    return store_experiment(
        owner, arrange(labelled_corpus(), Protocol(folds=2)), slug=f"{owner.slug}-essays"
    )[0]


def furnished(slug):
    """The slug is in the name of each thing."""
    owner = team(slug)
    chain = chain_of(owner, corpus_of(owner))
    with open_stash(owner) as stash:
        start_evaluation(stash, Generation(models=[Reference.to(chain.name)], words=3))
    run = experiments.finished(experiment_of(owner), "bow-svm")
    train_classifier(run)
    experiments.work()
    labelling = start_labelling(run, {slug: "Il gatto dorme."})  # its job stays queued, to be cancelled
    return SimpleNamespace(
        team=owner, draft=draft_of(owner), study=study_of(owner), run=run, labelling=labelling
    )
