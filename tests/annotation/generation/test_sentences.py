import pytest

from annotation.design.factors import Design
from annotation.generation.sentences import draw_sentences, without_held_out
from tests.texts import made_up_sentences
from workspace.core.errors import InputError

SHORT = Design(items=2, prompt_lengths=[2], completion_lengths=[3])


def test_the_seed_decides_the_draw():
    draws = [draw_sentences(made_up_sentences(500), Design(items=10), seed, "c") for seed in (1, 1, 2)]
    assert draws[0] == draws[1] != draws[2]
    assert len(draws[0]) == 60


def test_items_are_long_enough_unbroken_and_have_distinct_prompts():
    fit = ["One two three four five.", "ONE TWO and some more words.", "Just long enough to fit"]
    unfit = ["Too short by far.", "We met Mr. Smith there today.", "It has a cos\ufffd in it."]
    unfit += ["--To provide what is needed;", "• To provide what is needed."]
    drawn = draw_sentences(fit + unfit, SHORT, 0, "c")
    assert sorted(sentence[:7].lower() for sentence in drawn) == ["just lo", "one two"]


def test_too_small_a_corpus_says_what_it_has():
    with pytest.raises(InputError, match=r'"news" is too small for 2 items. Of its 2 sentences, 1 have'):
        draw_sentences(["One two three four five.", "Short."], SHORT, 0, "news")


def test_training_text_loses_the_items_and_whatever_quotes_them():
    item, kept = "One two three four five six.", ["One two three four more.", "Other."]
    quoting = ['He said: "one two, three four five" and left.', "One two three four five seven."]
    assert list(without_held_out([item, *quoting, item, *kept], [item], SHORT)) == kept
