import random
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import markovify
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling.markov.chain import MarkovChain
from modeling.markov.kneser_ney import KneserNey
from modeling.text.continuation import Continuation, Request
from tests.texts import made_up_sentences

STORED = Path(__file__).parents[2] / "stored"


def ask(chain, prompt, words=10, seed="0", **options):
    return chain.continue_prompt(
        Request(prompt, seed, words, lambda text: len(text.split()) >= words), **options
    )


CHAIN = MarkovChain(["a b c d.", 'x b "y" (po\') z.'])


def test_it_continues_from_the_last_two_words_and_keeps_quotes_and_brackets():
    assert ask(CHAIN, "anything a b") == Continuation(" c d.", ended=True)
    assert ask(CHAIN, "anything x b") == Continuation(' "y" (po\') z.', ended=True)


def test_an_unseen_state_backs_off_to_the_last_word_and_then_to_any_word():
    assert ask(CHAIN, "unseen c") == Continuation(" d.", ended=True, backoffs=1)
    assert ask(CHAIN, "both unseen").backoffs == 2


def test_a_one_word_prompt_is_the_start_of_a_sentence():
    assert ask(CHAIN, "a") == Continuation(" b c d.", ended=True)


def test_it_can_go_on_past_the_end_of_a_sentence():
    assert ask(MarkovChain(["a b c."]), "a b", words=5, past_sentence_end=True).text == " c. a b c. a"


def test_transitions_follow_their_counts():
    chain = MarkovChain(["a b often"] * 9 + ["a b rare"])
    often = sum(ask(chain, "a b", seed=str(seed)).text == " often" for seed in range(1000))
    assert 870 <= often <= 930


def test_the_seed_alone_decides_the_walk():
    chain, before = MarkovChain(made_up_sentences(200)), random.getstate()
    walks = [ask(chain, "Il mare", seed=seed) for seed in "aab"]
    assert walks[0] == walks[1] != walks[2]
    assert random.getstate() == before


def test_its_transitions_are_markovifys():
    sentences = made_up_sentences(30)
    chain, theirs = MarkovChain(sentences), markovify.Chain([s.split() for s in sentences], 2).model
    for state, counts in list(theirs.items())[:60]:
        prompt = " ".join(word for word in state if word != markovify.chain.BEGIN)
        walks = Counter(ask(chain, prompt, 1, str(seed)).text.strip() for seed in range(400))
        shares = {"" if w == markovify.chain.END else w: n / sum(counts.values()) for w, n in counts.items()}
        assert {word: n / 400 for word, n in walks.items()} == pytest.approx(shares, abs=0.09)


def test_a_word_that_is_spelt_like_one_of_markovifys_markers_is_a_word():
    begin, end = markovify.chain.BEGIN, markovify.chain.END
    chain = MarkovChain([f"a {end} {begin} {begin} b."])
    assert ask(chain, "") == Continuation(f" a {end} {begin} {begin} b.", ended=True)
    assert ask(chain, f"{begin} {begin}") == Continuation(" b.", ended=True)


@pytest.mark.parametrize(
    ("prompt", "shares"),
    [
        ("unseen b", {" c": 1 / 4, " d": 1 / 2, "": 1 / 4}),
        ("both unseen", {" a": 0.1, " b": 0.4, " c": 0.1, " d": 0.2, " x": 0.2}),
    ],
)
def test_backing_off_follows_the_counts(prompt, shares):
    chain = MarkovChain(["a b c", "x b d", "x b d", "b"])
    walks = Counter(ask(chain, prompt, 1, str(seed)).text for seed in range(1000))
    assert {word: n / 1000 for word, n in walks.items()} == pytest.approx(shares, abs=0.05)


def test_the_first_releases_chain_loads_and_samples(tmp_path):
    with ZipFile(STORED / "home-1.zip") as home:
        [name] = [name for name in home.namelist() if name.endswith("/chain.npz")]
        (tmp_path / "chain.npz").write_bytes(home.read(name))
    chain = MarkovChain.load(tmp_path)
    assert chain.sentences == 269
    assert len(ask(chain, "il gatto", past_sentence_end=True).text.split()) == 10


def test_a_saved_chain_walks_and_scores_as_before(tmp_path):
    chain = MarkovChain(made_up_sentences(200), "it")
    chain.save(tmp_path)
    loaded, unseen = MarkovChain.load(tmp_path), ["Il caffè ignoto."]
    assert (loaded.language, loaded.sentences) == ("it", 200)
    assert ask(loaded, "Il mare") == ask(chain, "Il mare")
    assert loaded.losses(unseen).tolist() == chain.losses(unseen).tolist()


def test_each_word_and_each_sentence_end_has_a_loss_and_an_unknown_word_the_highest():
    losses = CHAIN.losses(["a b c d.", "a ignota"])
    assert (len(losses), losses.argmax(), np.isfinite(losses).all()) == (8, 6, True)


def test_a_bigrams_probability_is_kneser_and_neys():
    ids = np.array([0, 1, 0, 1, 0, 2, 1])  # 0 is followed by 1, 1, 2; and 1 has two of the four contexts
    model = KneserNey(ids[:-1], ids[1:], 2, 4)
    found = np.exp(model.log_probabilities(np.array([0]), np.array([1]), np.log([1 / 4])))
    unigram = (2 - 0.75) / 4 + 0.75 * 3 / 4 / 4
    assert found == pytest.approx([(2 - 0.75) / 3 + 0.75 * 2 / 3 * unigram])


@given(st.lists(st.integers(0, 4), min_size=3, max_size=40), st.integers(0, 35))
def test_smoothed_probabilities_sum_to_one_after_any_context(run, context):
    ids = np.array(run)
    model = KneserNey(ids[:-2] * 6 + ids[1:-1], ids[2:], 3, 6)
    logs = model.log_probabilities(np.full(6, context), np.arange(6), np.full(6, -np.log(6)))
    assert np.exp(logs).sum() == pytest.approx(1)
