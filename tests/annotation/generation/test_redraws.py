import pytest

from annotation.design.factors import Design
from annotation.generation.redraws import Completer, DroppedItem, Generated, complete_items
from modeling.text.continuation import Continuation
from workspace.core.errors import InputError

DESIGN = Design(prompt_lengths=[1], completion_lengths=[2], max_draws=3)


def scripted(**by_prompt):
    """Gives each prompt its continuations in turn, and fails if it is asked for more."""
    draws = {prompt: iter(texts) for prompt, texts in by_prompt.items()}
    return Completer("LM", lambda requests: [Continuation(next(draws[r.prompt]), True) for r in requests])


def complete(completer, wanted):
    return complete_items(["a x x", "b x x", "c x x"], wanted, [completer], DESIGN, 0, lambda *_: None)


def test_redraws_are_recorded_and_bounded_and_a_failed_item_is_replaced():
    outcome = complete(scripted(a=[" no."] * 3, b=["ly so", " no.", " y z"], c=[" v w"]), 2)
    assert outcome.dropped == [DroppedItem("a x x", "LM", "ended the sentence early", 3)]
    assert [item.generations for item in outcome.items] == [
        [Generated("LM", 1, "b y z", ["changed the prompt's last word", "ended the sentence early"], 0)],
        [Generated("LM", 1, "c v w", [], 0)],
    ]


def test_running_out_of_spares_names_the_system_and_the_cause():
    with pytest.raises(
        InputError, match='"LM" could not complete 2 items in 3 draws each, mostly because it ended'
    ):
        complete(scripted(a=[" no."] * 3, b=[" no."] * 3), 2)
