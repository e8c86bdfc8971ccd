import pytest

from annotation.generation.cutting import split
from annotation.models import Generation, Item, Study
from annotation.studies.build_jobs import start_build, start_replacement
from annotation.studies.drafts import clone_study, delete_study, update_study
from annotation.studies.lifecycle import open_study
from tests import factories
from tests.factories import GOLD, MARKOV, built, generated_spec, rows, run_here, tasks, unbuilt
from tests.texts import made_up_sentences
from worker.queueing import cancel, retry
from workspace.core.errors import InputError

pytestmark = pytest.mark.django_db


def language_model(folder):
    return {"name": "LM", "kind": "causal_lm", "model": str(folder), "top_k": 20}


@pytest.mark.parametrize(
    "options", [{}, {"unit": "tokens"}, {"redraw_ended": False}], ids=["words", "tokens", "no redraws"]
)
def test_every_stimulus_has_its_length_and_its_prompt(tiny_model, options):
    study = built(design={"items": 12, **options}, systems=[GOLD, language_model(tiny_model), MARKOV])
    unit, sentences = study.spec.design.unit, dict(study.items.values_list("label", "sentence"))
    texts = {(r["item"], r["system"], r["condition"]): r["text"] for r in rows(study, "stimuli")}
    assert (len(texts), Generation.objects.count(), study.job.queue) == (144, 72, "gpu")
    for (item, system, condition), text in texts.items():
        prompt, completion = map(int, condition.split("+"))
        units = split(text, unit)
        assert (len(units), units[:prompt]) == (prompt + completion, split(sentences[item], unit)[:prompt])
        assert texts[item, system, f"{prompt}+10"].startswith(text)
        assert sentences[item].startswith(text) or system != "Gold"
        assert " ," not in text and "  " not in text and "\ufffd" not in text
        assert (
            "." not in (text[:-1] if condition == "10+10" else text) or options.get("redraw_ended") is False
        )


def test_sampling_settings_and_versions_are_recorded(tiny_model):
    recorded = {
        r["setting"]: r["value"] for r in rows(built(systems=[GOLD, language_model(tiny_model)]), "systems")
    }
    assert recorded.items() >= {"temperature": "1.0", "top_k": "20", "top_p": "0.95"}.items()
    assert {"model", "device", "dtype", "torch", "transformers"} <= recorded.keys()


def test_the_chain_never_sees_an_item_even_in_another_corpus():
    """Each sentence has words of its own, so a chain that had seen one would recite it."""
    sentences = [" ".join(f"w{n}x{place}" for place in range(30)) + "." for n in range(30)]
    factories.corpus(sentences=sentences * 2)
    factories.corpus("other", sentences + made_up_sentences(100))
    study = built(systems=[GOLD, MARKOV | {"corpus": "other"}])
    for row in rows(study, "stimuli"):
        own = row["text"].split("x")[0] + "x"
        recites = own in row["text"].removeprefix(row["prompt"])
        assert (recites, row["backoffs"] > 0) == (row["system"] == "Gold", row["system"] == "Markov")


def test_the_same_spec_builds_the_same_texts_and_another_seed_does_not():
    first, again, other = (
        rows(built(slug=f"s{n}", seed=seed), "stimuli") for n, seed in enumerate((1, 1, 2))
    )
    assert first == again != other


def test_replacing_changes_one_item_and_the_spec_replays_it():
    study = built()
    before = rows(study, "stimuli")
    for label in "224":
        assert run_here(start_replacement(Item.objects.get(study=study, label=label))).state == "done"
    after = rows(study, "stimuli")
    assert {old["item"] for old, new in zip(before, after, strict=True) if old != new} == {"2", "4"}
    assert study.spec.design.replaced == [2, 2, 4]
    assert rows(built(slug="replay", design={"items": 4, "replaced": [2, 2, 4]}), "stimuli") == after
    assert run_here(start_replacement(clone_study(study).items.first())).state == "done"


def test_an_edit_keeps_the_stimuli_unless_it_would_change_them():
    study = built(design={"items": 4, "replaced": [1]})
    update_study(study, generated_spec(title="New", tasks=tasks(classification=3)))
    assert (study.is_built, study.items.count(), study.spec.design.replaced) == (True, 4, [1])
    update_study(study, generated_spec(seed=5))
    assert (study.is_built, study.items.count(), study.spec.design.replaced) == (False, 0, [])
    with pytest.raises(InputError, match="not built yet"):
        open_study(study)


def test_a_study_holds_still_while_its_job_runs_and_an_outdated_job_does_nothing():
    study = built()
    job = start_replacement(study.items.first())
    for act in (open_study, lambda study: update_study(study, generated_spec())):
        with pytest.raises(InputError, match="still working"):
            act(study)
    cancel(job)
    open_study(study)
    before = rows(study, "stimuli")
    retry(job)
    assert "frozen" in run_here(job).error
    assert rows(study, "stimuli") == before


def test_deleting_a_study_cancels_its_job():
    study = unbuilt()
    job = start_build(study)
    delete_study(study)
    job.refresh_from_db()
    assert (job.state, job.queue) == ("cancelled", "cpu")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"design": {"items": 5000}}, 'The corpus "corpus" is too small for 5,000 items.'),
        (
            {"systems": [GOLD, language_model("/no/such/folder")]},
            'System "LM": The model "/no/such/folder" is not a folder',
        ),
    ],
)
def test_a_failed_build_names_the_cause_and_leaves_no_stimuli(changes, message):
    job = run_here(start_build(unbuilt(**changes)))
    assert (job.state, job.error[: len(message)], Item.objects.count()) == ("failed", message, 0)


def test_a_replacement_made_in_another_way_says_so():
    study = built()
    study.build.provenance["Markov"]["state size"] = "3"
    study.build.save()
    run_here(start_replacement(study.items.first()))
    recorded = {row["setting"]: row["value"] for row in rows(Study.objects.get(), "systems")}
    assert (recorded["state size"], recorded["state size for item 1"]) == ("3", "2")
