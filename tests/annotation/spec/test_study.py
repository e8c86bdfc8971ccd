import pytest

from annotation.design.strings import COMMON, default_strings
from annotation.spec.study import SpecError
from annotation.tasks.registry import TASK_KINDS
from tests.factories import GOLD, MARKOV, generated_spec, tasks

LM = {"name": "LM", "kind": "causal_lm", "model": "m"}
CLASSIFY = {"kind": "classification", "subjects": 1}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sead": 1}, 'sead: there is no such key here. Did you mean "seed"?'),
        ({"slug": "a b"}, "slug: use up to 50 letters"),
        ({"title": "a\0"}, "title: holds a control character"),
        ({"language": "Italian"}, "language: use a language code"),
        ({"stimuli": "x.csv"}, "give either a corpus or ready-made stimuli, not both."),
        ({"design": {"items": 0}}, "design, items: must be greater than or equal to 1."),
        ({"design": {"seed": 1}}, "design, seed: this key belongs at the top of the file"),
        ({"design": {"prompt_lengths": [5, 5]}}, "design, prompt_lengths: lists a length twice."),
        ({"design": {"items": 2, "replaced": [3]}}, "design: replaced must hold item numbers from 1 to 2."),
        ({"systems": [GOLD, GOLD]}, 'the system "Gold" is there twice.'),
        ({"systems": [GOLD]}, "ranking needs at least 2 systems."),
        (
            {"systems": [GOLD, {"name": "x", "kind": "marcov"}]},
            'systems number 2: there is no system kind "marcov". Did',
        ),
        ({"systems": [GOLD, {"name": "x", "kind": 3}]}, "systems number 2: there is no system kind"),
        (
            {"systems": [GOLD, {"name": "x", "kind": "causal_lm"}]},
            "systems number 2, model: this is required.",
        ),
        ({"systems": [GOLD, LM | {"top_p": 2}]}, "systems number 2, top_p: must be less than or equal to 1."),
        ({"systems": [GOLD, LM | {"temperature": float("nan")}]}, "systems number 2, temperature: must be"),
        ({"systems": [GOLD, MARKOV | {"top_k": 2}]}, "systems number 2, top_k: there is no such key here."),
        (
            {"tasks": tasks(rank=1)},
            'tasks number 1, kind: there is no task kind "rank". Did you mean "ranking"?',
        ),
        (
            {"tasks": [CLASSIFY | {"question": "Human?"}]},
            "tasks number 1: a reworded question needs machine_answer",
        ),
        (
            {"tasks": [CLASSIFY | {"machine_answer": "no"}]},
            'tasks number 1: under the default question, "yes" means',
        ),
        ({"strings": {"next": "Go"}}, 'strings: there is no string "next".'),
        (
            {"design": {"items": 9000}, "tasks": tasks(ranking=9000)},
            "items times subjects makes 81,000,000 trials",
        ),
    ],
)
def test_a_wrong_spec_names_the_place_and_the_cause(changes, message):
    with pytest.raises(SpecError) as refusal:
        generated_spec(**changes)
    assert str(refusal.value).startswith(message)


@pytest.mark.parametrize("folder", [COMMON, *(kind.folder for kind in TASK_KINDS.values())])
def test_italian_has_every_string_of_its_own(folder):
    english, italian = default_strings(folder, "en"), default_strings(folder, "it-CH")
    assert english.keys() == italian.keys()
    assert {text for text in english.values() if text in italian.values()} <= {"No"}
