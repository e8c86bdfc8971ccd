"""Time and disk, from a few seconds of the real work on the machine that will do it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from modeling.classifiers.data.sampling import lot
from modeling.classifiers.data.texts import ALL_DATA, LabelledText, classes_of, fold_of
from modeling.classifiers.methods.method import Method
from modeling.classifiers.runs.parts import labels_of_parts, training_texts

TRIAL_SECONDS = 2
TRIAL_WORDS = 20_000


@dataclass(frozen=True)
class Pace:
    device: str
    start: float  # seconds until a job has its model
    training: float  # seconds a word
    scoring: float
    tokens_per_word: float  # 0 where token losses aren't kept
    model_bytes: int


@dataclass(frozen=True)
class Estimate:
    jobs: int
    seconds: float  # for one worker
    bytes: int


def measure_pace(
    method: Method, texts: Sequence[LabelledText], started: float
) -> tuple[Pace, dict[str, str]]:
    """Also returns the model's provenance. `started` is the `perf_counter` at which this process began."""
    model: Any = method.model_copy(update={"epochs": 1}).new_model(texts, 0)
    start = perf_counter() - started
    shuffled = sorted(texts, key=lambda text: lot(0, text.id))
    sample = [replace(text, text=text.text[:6000]) for text in shuffled[:1000]]
    training = _seconds_a_word(lambda some: list(model.train(some, lambda _: None)), sample)
    scoring = _seconds_a_word(lambda some: model.score([text.text for text in some], lambda _: None), sample)
    tokens = sum(len(one.ends) for one in model.encode([t.text for t in sample])) if method.per_class else 0
    tokens_per_word = tokens / sum(text.words for text in sample)
    pace = Pace(model.provenance["device"], start, training, scoring, tokens_per_word, model.stored_bytes)
    return pace, model.provenance


def _seconds_a_word(
    work: Callable[[Sequence[LabelledText]], object], sample: Sequence[LabelledText]
) -> float:
    work(sample[:1])  # the first call is slower than any other
    size = 2
    while True:
        start, words = perf_counter(), sum(text.words for text in sample[:size])
        work(sample[:size])
        seconds = perf_counter() - start
        if seconds > TRIAL_SECONDS or size >= len(sample) or words > TRIAL_WORDS:
            return seconds / words
        size = int(size * min(8, max(1.5, 1.5 * TRIAL_SECONDS / seconds)))


def estimate(
    method: Method, pace: Pace, texts: Sequence[LabelledText], folds: Sequence[int], seed: int
) -> Estimate:
    classes = classes_of(texts)
    parts = len(labels_of_parts(method, classes))
    seconds, size = 0.0, 0.0
    for number in folds:
        fold = fold_of(texts, number)
        scorings = method.passes if fold.dev else 1
        trained = sum(text.words for text in training_texts(method, fold, seed))
        tested, tried = (sum(text.words for text in own) for own in (fold.test, fold.dev))
        seconds += method.passes * trained * pace.training
        seconds += parts * (pace.start + scorings * (tested + tried) * pace.scoring)
        size += 8 * scorings * len(classes) * len(fold.test + fold.dev)
        size += parts * tested * pace.tokens_per_word * (4 * scorings + 1.5)  # offsets compress, losses don't
        size += parts * pace.model_bytes * (number == ALL_DATA)
    return Estimate(parts * len(folds), seconds, int(size))
