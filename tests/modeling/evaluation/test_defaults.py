"""Defaults that keep a perplexity or a profile from favouring one side."""

from random import Random

import pytest

from modeling.corpora import store_or_reuse
from modeling.evaluation.profile import Profiles
from modeling.text.documents import Document
from tests.modeling.evaluation.test_evaluations import done, rows
from tests.modeling.training.tiny import chain
from tests.texts import NOUNS, VERBS
from tests.treebank import conllu_of
from workspace.teams.access import default_team

pytestmark = pytest.mark.django_db


def test_held_out_text_loses_the_paragraphs_that_are_also_trained_on():
    rng, words = Random(0), [a + b for a in "abcdefgh" for b in "aeiou"]
    lines = [" ".join(rng.choices(words, k=12)) + "." for _ in range(600)]
    texts = {"whole": lines, "excerpts": lines[::3]}
    corpora = [store_or_reuse(default_team(), name, [Document("\n".join(texts[name]))])[0] for name in texts]
    whole = chain(sources=[(corpus, "") for corpus in corpora]).sources.get(corpus=corpora[0])
    assert whole.overlap == 0 and whole.held_out.words > 300


def test_the_frequent_words_do_not_depend_on_which_text_is_the_reference():
    files = {f"{noun}.conllu": conllu_of([f"{noun} {VERBS[0]} {noun}."]) for noun in NOUNS[:2]}
    found = [
        {
            row["corpus"]: row["features"]["frequent"]["mean"]
            for row in rows(done(Profiles, files=dict(order)))
        }
        for order in (files.items(), reversed(files.items()))
    ]
    assert found[0] == found[1]


def test_a_udpipe_models_name_gives_the_language():
    asked = Profiles(udpipe="evaluations/1/italian-isdt-ud-2.5-191206.udpipe")
    assert asked.with_defaults().language == "it"
    assert asked.model_copy(update={"language": "fr"}).with_defaults().language == "fr"
