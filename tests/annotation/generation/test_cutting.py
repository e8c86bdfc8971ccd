import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.design.factors import Design
from annotation.generation.cutting import Fault, accept, cut, is_settled, split
from modeling.text.continuation import Continuation

DESIGN = Design(prompt_lengths=[2, 3], completion_lengths=[1, 2])


def test_tokens_count_punctuation_and_a_cut_keeps_the_spacing():
    text = "L'uomo, così (3,5 km) हिन्दी"
    assert split(text, "words") == ["L'uomo,", "così", "(3,5", "km)", "हिन्दी"]
    assert split(text, "tokens") == ["L'uomo", ",", "così", "(", "3,5", "km", ")", "हिन्दी"]
    assert (cut(text, 3, "words"), cut(text, 3, "tokens")) == ("L'uomo, così (3,5", "L'uomo, così")


@pytest.mark.parametrize(
    ("prompt", "text", "ended", "verdict"),
    [
        ("a b", " c  d e", False, "a b c d"),
        ("a b", " c d", True, "a b c d"),
        ("a b", " c 3.5\nnext", False, "a b c 3.5"),
        ("a b", " c d cos\ufffd", False, "a b c d"),
        ("a b", " c d", False, Fault.SHORT),  # "d" may be half a word
        ("a b", "ed c d e", False, Fault.CHANGED_PROMPT),
        ("a b", ", c d e", False, Fault.CHANGED_PROMPT),
        ("a b", " c. D e", False, Fault.ENDED),
        ("a b", ' c?" d e', False, Fault.ENDED),
        ("a b", " c\nd e", False, Fault.ENDED),
        ("a b", " c", True, Fault.ENDED),
        ("a b", " c d. E", False, Fault.ENDED),  # gold goes on here, so a stop would give the model away
        ("a b c", " d e.", True, "a b c d e."),  # gold may end here too
        ("Mr. b", " c d e", False, "Mr. b c d"),
        ("a b", " cos\ufffd d e", False, Fault.BROKEN),
        ("a b", " cosÃ¬ d e", False, Fault.BROKEN),
        ("a b", " c\0 d e", False, Fault.BROKEN),
    ],
)
def test_what_is_accepted(prompt, text, ended, verdict):
    assert accept(DESIGN, prompt, Continuation(text, ended)) == verdict


def test_options_allow_glued_punctuation_and_ended_sentences():
    tokens, loose = (DESIGN.model_copy(update=u) for u in ({"unit": "tokens"}, {"redraw_ended": False}))
    assert accept(tokens, "a b", Continuation(", c d")) == "a b, c"
    assert accept(loose, "a b", Continuation(" c.\n\nD e")) == "a b c. D"


designs = st.builds(
    lambda unit, redraw: DESIGN.model_copy(update={"unit": unit, "redraw_ended": redraw}),
    st.sampled_from(["words", "tokens"]),
    st.booleans(),
)
continuations = st.lists(st.sampled_from([" ab", " è", " ", "c", "1", ".", ",", "'", "\n", " X"])).map(
    "".join
)


@given(designs, continuations, st.booleans())
def test_an_accepted_text_has_the_exact_length_and_its_prompt_unchanged(design, text, ended):
    verdict = accept(design, "uno due", Continuation(text, ended))
    if not isinstance(verdict, Fault):
        units = split(verdict, design.unit)
        assert (len(units), units[:2], verdict[:7]) == (4, ["uno", "due"], "uno due")


@given(designs, continuations, continuations)
def test_stopping_once_settled_changes_no_accepted_text(design, text, more):
    if is_settled(design, "uno due", text):
        early, late = (accept(design, "uno due", Continuation(t)) for t in (text, text + more))
        assert early == late or (isinstance(early, Fault) and isinstance(late, Fault))
