"""SIGTERM at a chosen step, in this process. tests/faults sends it to real ones."""

import signal
from dataclasses import dataclass
from io import BytesIO
from itertools import count

import numpy as np
import pytest
from django.core.files.storage import default_storage

from modeling.classifiers.data.experiment import arrange
from modeling.classifiers.data.protocol import Protocol
from modeling.classifiers.data.texts import fold_of
from modeling.classifiers.methods.registry import METHODS
from modeling.classifiers.runs.parts import PartInputs, evaluate_part
from modeling.classifiers.shards.files import FolderCheckpoints
from modeling.identification.results import results_of
from modeling.identification.runs import finished_folds, storage_prefix
from modeling.models import Part
from tests.labelled import labelled_corpus, labelled_texts
from tests.modeling.experiments import finished, started, stored, work
from worker.attempts import Attempt, claim
from worker.execution import execute
from worker.stopping import Terminated

TWO = {"alto": 12, "basso": 12}


@pytest.fixture(autouse=True)
def own_handler():
    """Work that has been stopped ignores further signals, as its process is about to end."""
    earlier = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, earlier)


def stopping_at(number, seen):
    def report(activity, done, total):
        seen.append(activity)
        if len(seen) == number:
            signal.raise_signal(signal.SIGTERM)

    return report


@pytest.mark.parametrize("name", ["generative", "lora", "frozen", "lstm", "bert"])
def test_a_part_that_is_stopped_again_and_again_scores_as_an_unbroken_one(name, request, tmp_path):
    tuning = {"epochs": 2, "batch_size": 2, "precision": "fp32", "learning_rate": 1e-3}
    given = ({} if name == "frozen" else tuning) | {
        "frozen": lambda: {
            "model": str(request.getfixturevalue("tiny_model")),
            "fine_tune": False,
            "block_size": 32,
        },
        "generative": lambda: {"model": str(request.getfixturevalue("tiny_model")), "block_size": 32},
        "lora": lambda: {"model": str(request.getfixturevalue("tiny_model")), "block_size": 32, "lora": True},
        "lstm": lambda: {"width": 16},
        "bert": lambda: {"model": str(request.getfixturevalue("tiny_encoder"))},
    }[name]()
    kind = METHODS.get(name, METHODS["generative"])
    method = kind(**kind.preset("paper", given))
    texts = arrange(labelled_corpus(labelled_texts(TWO, ("train", "dev", "test"))), Protocol()).texts
    task = PartInputs(method, fold_of(texts, 1), "alto" * method.per_class, 0)
    unbroken = np.load(BytesIO(evaluate_part(task, lambda *_: None)[0]))

    checkpoints, stopped_in = FolderCheckpoints(tmp_path), set()
    for patience in count(2):
        seen = []
        try:
            resumed = np.load(BytesIO(evaluate_part(task, stopping_at(patience, seen), checkpoints)[0]))
            break
        except Terminated:
            stopped_in.add(seen[-1])
    assert (stopped_in, len(list(tmp_path.iterdir()))) == ({"Training", "Scoring"}, 1)
    assert {key: resumed[key].tolist() for key in resumed} == {
        key: unbroken[key].tolist() for key in unbroken
    }


@dataclass
class Stopped(Attempt):
    def report(self, activity, done=0, total=0):
        if done:
            signal.raise_signal(signal.SIGTERM)


@pytest.mark.django_db
def test_a_job_goes_on_from_its_parts_checkpoint_and_then_removes_it(
    tuning, capsys, django_capture_on_commit_callbacks
):
    experiment = stored(labelled_texts(TWO))
    run = started(experiment, "generative", [1], **tuning)
    work(most=2)  # the estimate, and the first class
    part = Part.objects.get(place=1)
    attempt = claim(part.job_id)
    with pytest.raises(Terminated):
        execute(Stopped(attempt.job_id, attempt.number))
    attempt.hand_back()
    part.refresh_from_db()
    assert (finished_folds(run), [default_storage.exists(key) for key in part.files]) == ([], [True, True])

    with django_capture_on_commit_callbacks(execute=True):
        work()
    assert "Going on from a checkpoint" in capsys.readouterr().out
    assert not any(map(default_storage.exists, part.files)) and part.files[0].startswith(storage_prefix(run))
    finished(experiment, "generative", [1], again=True, **tuning)
    resumed, unbroken = (outcome.folds[1].scores.values for outcome in results_of(experiment).outcomes)
    assert resumed.tolist() == unbroken.tolist()
