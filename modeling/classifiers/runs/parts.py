"""This module trains and scores a part, which is one model on one fold, and reads its scores back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from modeling.classifiers.data.sampling import balanced
from modeling.classifiers.data.texts import Fold, LabelledText, word_count
from modeling.classifiers.methods.method import Advance, Method, Model
from modeling.classifiers.methods.scores import Integers, Scores, Tokens, equal_class_weights, side_by_side
from modeling.classifiers.runs.checkpoints import Arrays, Checkpoints, resuming
from workspace.core.errors import InputError

Report = Callable[[str, int, int], None]  # the activity, and the work done of the total
TRAINING_COST = 2  # of a word, where scoring it costs 1


def common_versions() -> dict[str, str]:
    """Return the versions of the packages that every method's results depend on."""
    return {name: version(name) for name in ("evalplatform", "numpy")}


def labels_of_parts(method: Method, classes: Sequence[str]) -> list[str]:
    """Return the class that each part of a fold trains on, where "" stands for all classes."""
    return list(classes) if method.per_class else [""]


def training_texts(method: Method, fold: Fold, seed: int) -> list[LabelledText]:
    """Return the fold's training texts by id, with the classes cut to one size if the method says so."""
    return sorted(balanced(fold.train, seed) if method.balance else fold.train, key=lambda text: text.id)


@dataclass(frozen=True)
class PartInputs:
    """These inputs are all that is needed to train one part's model."""

    method: Method
    fold: Fold
    label: str
    seed: int  # the same for every class, so that their models differ by their texts alone
    revision: str | None = None  # of the pretrained model that the other parts start from

    def start(self) -> tuple[Model, list[LabelledText]]:
        """Build the untrained model, and return it with the texts that it is to train on."""
        texts = training_texts(self.method, self.fold, self.seed)
        model = self.method.new_model(texts, self.seed)
        if self.revision not in (None, model.provenance.get("revision")):
            raise InputError("The pretrained model has changed since this run began. Start a new run.")
        return model, [text for text in texts if self.label in ("", text.label)]


def evaluate_part(
    inputs: PartInputs, report: Report, checkpoints: Checkpoints | None = None
) -> tuple[bytes, dict[str, str]]:
    """Train a part, and return its scores as an npz file, with the model's provenance.

    With a dev part, every epoch's scores are kept, for `read_fold` to choose from.
    """
    (model, texts), method, fold = inputs.start(), inputs.method, inputs.fold
    epochs = range(1 if fold.dev else method.passes, method.passes + 1)
    training = TRAINING_COST * method.passes * word_count(texts)
    work = {"Training": training, "Scoring": len(epochs) * word_count(fold.dev + fold.test)}
    progress, share = dict.fromkeys(work, 0.0), 1 / len(epochs)
    tested = share * len(fold.test) / len(fold.test + fold.dev)

    def advancing(activity: str, start: float = 0, share: float = 1) -> Advance:
        def report_progress(done: float) -> None:
            progress[activity] = start + share * done
            report(activity, int(sum(work[key] * progress[key] for key in work)), sum(work.values()))

        def advance(done: float) -> None:
            report_progress(done)
            between_steps()

        report_progress(0)
        return advance

    arrays: Arrays = {}
    with resuming(model, arrays, checkpoints) as between_steps:
        for epoch, _ in enumerate(model.train(texts, advancing("Training")), 1):
            if epoch not in epochs or f"test_{epoch}" in arrays:
                continue
            before = epochs.index(epoch) * share
            new = _as_arrays(_scored(model, fold.test, advancing("Scoring", before, tested)), epoch)
            if fold.dev:
                dev = _scored(model, fold.dev, advancing("Scoring", before + tested, share - tested))
                new[f"dev_{epoch}"] = dev.values
            arrays |= new  # at once, so that a checkpoint never holds half an epoch's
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
    """Score the texts, and refuse scores that are not finite."""
    scores = model.score([text.text for text in texts], advance)
    if not np.isfinite(scores.values).all():
        raise InputError(
            "Training diverged: the scores are not numbers. Lower the learning rate, or train in fp32."
        )
    return scores


def save_part(
    inputs: PartInputs, report: Report, epochs: int, folder: Path, checkpoints: Checkpoints | None = None
) -> dict[str, str]:
    """Train a part, save its model to the folder, and return its provenance.

    It stops after `epochs` of the method's schedule, as the model that a dev part chose did.
    """
    (model, texts), method = inputs.start(), inputs.method

    def advance(done: float) -> None:
        report("Training", int(1000 * done * method.passes / epochs), 1000)
        between_steps()

    report("Training", 0, 1000)
    with resuming(model, {}, checkpoints) as between_steps:
        list(islice(model.train(texts, advance), epochs))
    _scored(model, texts[:1], lambda _: None)  # refuses a model that the last step ruined
    model.save(folder)
    return model.provenance


def read_fold(files: Sequence[IO[bytes]], dev_truth: Integers, *, with_tokens: bool) -> tuple[int, Scores]:
    """Return the chosen epoch and its test scores, from a fold's parts in the order of their classes.

    A dev part chooses the epoch with the best balanced accuracy, and of equals the first. It is one for all
    classes, since a class's loss means nothing alone. Stored parts that chose by plain accuracy still do.
    """
    parts = [np.load(file) for file in files]

    def dev_accuracy(epoch: int) -> float:
        values = np.hstack([part[f"dev_{epoch}"] for part in parts])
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
