"""This module estimates a run's time and disk space, from a few seconds of real work on the real machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from modeling.classifiers.data.sampling import shuffle_key
from modeling.classifiers.data.texts import ALL_DATA, LabelledText, classes_of, fold_of, word_count
from modeling.classifiers.methods.method import Method
from modeling.classifiers.runs.parts import labels_of_parts, training_texts

TRIAL_SECONDS = 2
TRIAL_WORDS = 20_000


@dataclass(frozen=True)
class Pace:
    """A pace says how fast a method works on one machine, and how much it stores."""

    device: str
    start: float  # seconds that a job takes whatever its texts, such as for loading its model
    training: float  # seconds a word
    scoring: float
    tokens_per_word: float  # 0 where token losses aren't kept
    model_bytes: int


@dataclass(frozen=True)
class Cost:
    """A cost is the jobs, the time and the disk space that some folds need."""

    jobs: int
    seconds: float  # for one worker
    bytes: int


def measure_pace(
    method: Method, texts: Sequence[LabelledText], started: float
) -> tuple[Pace, dict[str, str]]:
    """Time a little training and scoring, and return the pace with the model's provenance.

    `started` is the `perf_counter` at which this process began.
    """
    model: Any = method.model_copy(update={"epochs": 1}).new_model(texts, 0)
    start = perf_counter() - started
    shuffled = sorted(texts, key=lambda text: shuffle_key(0, text.id))
    sample = [replace(text, text=text.text[:6000]) for text in shuffled[:1000]]
    solving, training = _timed(lambda some: list(model.train(some, lambda _: None)), sample)
    preparing, scoring = _timed(
        lambda some: model.score([text.text for text in some], lambda _: None), sample
    )
    start += solving + preparing
    tokens = sum(len(row.ends) for row in model.encode([t.text for t in sample])) if method.has_losses else 0
    tokens_per_word = tokens / word_count(sample)
    pace = Pace(model.provenance["device"], start, training, scoring, tokens_per_word, model.stored_bytes)
    return pace, model.provenance


def _timed(
    work: Callable[[Sequence[LabelledText]], object], sample: Sequence[LabelledText]
) -> tuple[float, float]:
    """Return the seconds that the work takes once, and those for each word.

    It is timed on one text, and then on ever more of the sample, until the difference can be measured.
    """

    def seconds_for(size: int) -> float:
        start = perf_counter()
        work(sample[:size])
        return perf_counter() - start

    seconds_for(1)  # the first call is slower than any other
    size, least = 2, seconds_for(1)
    enough = max(TRIAL_SECONDS, least / 2)  # a long time varies more
    while (more := seconds_for(size) - least) < enough:
        if size >= len(sample) or word_count(sample[:size]) > TRIAL_WORDS:
            break
        size = int(size * max(1.5, 1.5 * enough / max(more, enough / 5)))
    per_word = max(0, more) / max(1, word_count(sample[1:size]))
    return max(0, least - per_word * word_count(sample[:1])), per_word


def estimate_cost(
    method: Method, pace: Pace, texts: Sequence[LabelledText], folds: Sequence[int], seed: int
) -> Cost:
    """Estimate what it costs to train and score these folds at this pace."""
    classes = classes_of(texts)
    parts = len(labels_of_parts(method, classes))
    seconds, size = 0.0, 0.0
    for number in folds:
        fold = fold_of(texts, number)
        scorings = method.passes if fold.dev else 1
        trained = word_count(training_texts(method, fold, seed))
        tested, tried = word_count(fold.test), word_count(fold.dev)
        seconds += method.passes * trained * pace.training
        seconds += parts * (pace.start + scorings * (tested + tried) * pace.scoring)
        size += 8 * scorings * len(classes) * len(fold.test + fold.dev)
        # Each part stores the tokens' offsets, which compress. The losses don't.
        size += tested * pace.tokens_per_word * (4 * scorings * len(classes) + 1.5 * parts)
        size += parts * pace.model_bytes * (number == ALL_DATA)
    return Cost(parts * len(folds), seconds, int(size))
