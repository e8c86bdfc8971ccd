import pytest

from annotation.sharing.spec_files import study_from_file, write_study
from annotation.studies.build_jobs import start_build
from annotation.studies.drafts import create_study, delete_study
from annotation.studies.trained_models import suggested_spec
from modeling.corpora import texts_in
from modeling.training.lifecycle import delete_model
from tests import factories
from tests.factories import GOLD, MARKOV, generated_spec
from tests.modeling.training.tiny import chain, network, started
from tests.texts import made_up_sentences
from workspace.core.errors import InputError
from workspace.teams.access import default_team

pytestmark = pytest.mark.django_db
STORED = {"name": "Stored", "kind": "markov", "model": "chain"}


def built(**changes):
    study = create_study(default_team(), generated_spec(**changes))
    assert factories.run_here(start_build(study)).error == ""
    study.refresh_from_db()
    return study


def sentences(study):
    return {item.sentence for item in study.items.all()}


@pytest.mark.parametrize("corpus", [None, "corpus", "corpus-held-out"])
def test_items_come_from_the_held_out_text_and_a_fresh_chain_trains_on_the_source(corpus):
    model = chain()
    study = built(corpus=corpus, systems=[GOLD, STORED, MARKOV])
    assert sentences(study) <= set(texts_in(model.held_out))
    assert (study.spec.corpus, study.spec.systems[2].corpus) == ("corpus-held-out", "corpus")


def test_a_neural_model_trained_here_completes_the_items_and_stays_while_the_study_does():
    model, _ = network(steps=150, checkpoint_every=150, block_size=64), chain()
    study = built(**suggested_spec(model))
    assert [getattr(system, "model", None) for system in study.spec.systems] == [None, "tiny", "chain"]
    assert len(factories.rows(study, "stimuli")) == 4 * 3 * 4
    with pytest.raises(InputError, match="used by a study"):
        delete_model(model)
    delete_study(study)
    delete_model(model)


def test_from_another_corpus_no_sentence_is_drawn_that_the_model_was_trained_on():
    model = chain()
    seen = set(texts_in(factories.corpus())) - set(texts_in(model.held_out))
    factories.corpus("mixed", [*sorted(seen), *made_up_sentences(30, seed=8)])
    assert not sentences(built(corpus="mixed", systems=[GOLD, STORED])) & seen


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ({"kind": "causal_lm", "model": "chain"}, 'kind: "chain" is a Markov chain, so its kind is markov'),
        ({"kind": "causal_lm", "model": "tiny"}, 'model: "tiny" is not finished'),
        ({"kind": "causal_lm", "model": "gpt2"}, "give a corpus. Only a model trained here brings its own"),
        ({"kind": "markov", "model": "chain", "corpus": "corpus"}, "not both"),
    ],
)
def test_a_system_that_cannot_use_its_model_says_why(system, message):
    chain(), started()
    with pytest.raises(InputError, match=message):
        create_study(default_team(), generated_spec(corpus=None, systems=[GOLD, {"name": "X", **system}]))


def test_a_written_study_brings_its_models_to_another_installation(tmp_path):
    model = chain()
    study = built(systems=[GOLD, STORED])
    stimuli = factories.rows(study, "stimuli")
    write_study(study, tmp_path / "study.toml")
    delete_study(study)
    delete_model(model)
    with study_from_file(default_team(), tmp_path / "study.toml") as again:
        factories.run_here(start_build(again))
    assert [row["text"] for row in factories.rows(again, "stimuli")] == [row["text"] for row in stimuli]
