import random

from modeling.markov import MarkovChain
from modeling.text.continuation import Continuation, Request
from tests.texts import made_up_sentences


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
