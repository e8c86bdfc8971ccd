"""A part is the unit of work: one model, trained on one fold, for one class or for all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from modeling.classifiers.data.sampling import balanced
from modeling.classifiers.data.texts import Fold, LabelledText
from modeling.classifiers.methods.method import Advance, Method, Model
from modeling.classifiers.methods.scores import (
    Floats,
    Integers,
    Scores,
    Tokens,
    equal_class_weights,
    side_by_side,
)
from modeling.classifiers.runs.checkpoints import Arrays, Checkpoints, resuming
from workspace.core.errors import InputError

Report = Callable[[str, int, int], None]  # the activity, and the work done of the total
TRAINING_COST = 2  # of a word, where scoring it costs 1


def common_versions() -> dict[str, str]:
    return {name: version(name) for name in ("evalplatform", "numpy")}


def labels_of_parts(method: Method, classes: Sequence[str]) -> list[str]:
    """The class that each part of a fold trains on. An empty one stands for all."""
    return list(classes) if method.per_class else [""]


def training_texts(method: Method, fold: Fold, seed: int) -> list[LabelledText]:
    return sorted(balanced(fold.train, seed) if method.balance else fold.train, key=lambda text: text.id)


@dataclass(frozen=True)
class Task:
    method: Method
    fold: Fold
    label: str
    seed: int  # the same for every class, so that their models differ by their texts alone
    revision: str | None = None  # of the pretrained model that the other parts start from

    def start(self) -> tuple[Model, list[LabelledText]]:
        texts = training_texts(self.method, self.fold, self.seed)
        model = self.method.new_model(texts, self.seed)
        if self.revision not in (None, model.provenance.get("revision")):
            raise InputError("The pretrained model has changed since this run began. Start a new run.")
        return model, [text for text in texts if self.label in ("", text.label)]


def evaluate_part(
    task: Task, report: Report, checkpoints: Checkpoints | None = None
) -> tuple[bytes, dict[str, str]]:
    """Scores as an npz file, and what made them. With a dev part, every epoch's are kept: see `read_fold`."""
    (model, own), method, fold = task.start(), task.method, task.fold
    epochs = range(1 if fold.dev else method.passes, method.passes + 1)
    training = TRAINING_COST * method.passes * sum(text.words for text in own)
    work = {"Training": training, "Scoring": len(epochs) * sum(text.words for text in fold.dev + fold.test)}
    progress, share = dict.fromkeys(work, 0.0), 1 / len(epochs)
    tested = share * len(fold.test) / len(fold.test + fold.dev)

    def advancing(activity: str, start: float = 0, share: float = 1) -> Advance:
        def tell(done: float) -> None:
            progress[activity] = start + share * done
            report(activity, int(sum(work[key] * progress[key] for key in work)), sum(work.values()))

        def advance(done: float) -> None:
            tell(done)
            between_steps()

        tell(0)
        return advance

    arrays: Arrays = {}
    with resuming(model, arrays, checkpoints) as between_steps:
        for epoch, _ in enumerate(model.train(own, advancing("Training")), 1):
            if epoch not in epochs or f"test_{epoch}" in arrays:
                continue
            before = epochs.index(epoch) * share
            found = _as_arrays(_scored(model, fold.test, advancing("Scoring", before, tested)), epoch)
            if fold.dev:
                dev = _scored(model, fold.dev, advancing("Scoring", before + tested, share - tested))
                found[f"dev_{epoch}"] = dev.values
            arrays |= found  # at once, so that a checkpoint never holds half an epoch's
    content = BytesIO()
    np.savez_compressed(content, epochs=np.array(epochs), balanced_dev=True, **arrays)
    return content.getvalue(), model.provenance


def _as_arrays(scores: Scores, epoch: int) -> Arrays:
    arrays: Arrays = {f"test_{epoch}": scores.values}
    if scores.noise is not None:
        arrays[f"noise_{epoch}"] = scores.noise
    if tokens := scores.tokens:
        arrays |= {"counts": tokens.counts, "ends": tokens.ends, f"losses_{epoch}": tokens.losses}
    return arrays


def _scored(model: Model, texts: Sequence[LabelledText], advance: Advance) -> Scores:
    scores = model.score([text.text for text in texts], advance)
    if not np.isfinite(scores.values).all():
        raise InputError(
            "Training diverged: the scores are not numbers. Lower the learning rate, or train in fp32."
        )
    return scores


def save_part(
    task: Task, report: Report, epochs: int, folder: Path, checkpoints: Checkpoints | None = None
) -> dict[str, str]:
    """Stops after `epochs` of the method's schedule, as the model that a dev part chose did."""
    (model, own), method = task.start(), task.method

    def advance(done: float) -> None:
        report("Training", int(1000 * done * method.passes / epochs), 1000)
        between_steps()

    report("Training", 0, 1000)
    with resuming(model, {}, checkpoints) as between_steps:
        list(islice(model.train(own, advance), epochs))
    _scored(model, own[:1], lambda _: None)  # refuses a model that the last step ruined
    model.save(folder)
    return model.provenance


def read_fold(files: Sequence[IO[bytes]], dev_truth: Integers, *, with_tokens: bool) -> tuple[int, Scores]:
    """The chosen epoch and its test scores, from a fold's parts in the order of their classes.

    A dev part chooses the epoch with the best balanced accuracy, and of equals the first. It is one for all
    classes, since a class's loss means nothing alone. Stored parts that chose by plain accuracy still do.
    """
    parts = [np.load(file) for file in files]

    def dev_accuracy(epoch: int) -> float:
        values: Floats = np.hstack([part[f"dev_{epoch}"] for part in parts])
        weights = equal_class_weights(dev_truth) if "balanced_dev" in parts[0] else None
        return round(float(np.average(values.argmax(axis=1) == dev_truth, weights=weights)), 12)

    epochs: list[int] = parts[0]["epochs"].tolist()
    epoch = max(epochs, key=dev_accuracy) if len(epochs) > 1 else epochs[0]

    def scores_in(part: Any) -> Scores:
        tokens = None
        if "counts" in part and (with_tokens or len(parts) == 2):  # two classes' noise comes from them
            tokens = Tokens(part["counts"], part["ends"], part[f"losses_{epoch}"])
        return Scores(part[f"test_{epoch}"], tokens, part.get(f"noise_{epoch}"))

    return epoch, side_by_side([scores_in(part) for part in parts])
