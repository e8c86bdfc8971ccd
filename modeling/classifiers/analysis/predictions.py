"""Every prediction, with all that is needed to check it."""

import json
from collections.abc import Sequence
from typing import Any

from modeling.classifiers.analysis.outcomes import Results
from modeling.classifiers.analysis.statistics import accuracy_and_f1, balanced_accuracy
from modeling.classifiers.runs.saved import Prediction
from workspace.core.phrasing import pairs
from workspace.tables.table import Column, Table, Value, columns

DECIMALS = 6
MEANING = "The lowest loss, in nats a token, or the highest score wins."


def _rounded(values: Sequence[float], sign: int = 1) -> list[Value]:
    return [round(sign * value, DECIMALS) for value in values]


def predictions_table(results: Results) -> Table:
    kinds = {"loss": True, "score": False}
    kinds = {
        name: kind for name, kind in kinds.items() if any(o.has_losses == kind for o in results.outcomes)
    }
    rows: list[list[Value]] = []
    notes, blank = [f"{results.described}. {MEANING}"], [None] * len(results.classes)
    for outcome in results.outcomes:
        settings = json.dumps(outcome.settings | {"seed": results.protocol.seed}, ensure_ascii=False)
        for text, predicted, scores, fold in results.predictions(outcome):
            row: list[Value] = [text.id, text.label, predicted, text.fold, outcome.name]
            row += [text.author, text.prompt, text.proficiency, text.words]
            for kind in kinds.values():
                row += _rounded(scores, -1 if kind else 1) if kind == outcome.has_losses else blank
            epoch = fold.epochs[0] if "epochs" in outcome.settings else None
            rows.append([*row, epoch, settings, json.dumps(fold.versions)])
        versions = dict.fromkeys(pairs(fold.versions) for fold in outcome.folds.values())
        notes.append(f"{outcome.name}: {settings}; {'; '.join(versions)}.")
    heads = [
        *columns("id", "label", "predicted", "fold", "run", "author", "prompt", "proficiency", "words"),
        *(Column(label, kind) for kind in kinds for label in results.classes),
        Column("epoch"),
        *(Column(name, repeats_notes=True) for name in ("settings", "versions")),
    ]
    return Table(f"{results.name}: predictions", heads, rows, notes)


def run_as_json(results: Results) -> bytes:
    """For results of one run. Shares are from 0 to 1, and nothing is rounded."""
    [outcome], [one] = results.outcomes, results.comparisons
    accuracy, f1 = accuracy_and_f1(one.truth, one.predicted[outcome.title], one.authors)
    balanced = balanced_accuracy(one.truth, one.predicted[outcome.title], one.authors)
    key, sign = ("losses", -1) if outcome.has_losses else ("scores", 1)
    document: dict[str, Any] = {
        "experiment": results.name,
        "run": outcome.name,
        "accuracy": accuracy.value,
        "accuracy_interval": [accuracy.low, accuracy.high],
        "balanced_accuracy": balanced.value,
        "balanced_accuracy_interval": [balanced.low, balanced.high],
        "macro_f1": f1.value,
        "macro_f1_interval": [f1.low, f1.high],
        "classes": results.classes,
        "evaluation": results.described,
        "settings": outcome.settings,
        "folds": [
            {"fold": n, "epoch": f.epochs[0], "versions": f.versions} for n, f in outcome.folds.items()
        ],
        "warnings": results.warnings,
        "predictions": [
            {
                "id": text.id,
                "label": text.label,
                "predicted": predicted,
                "fold": text.fold,
                "author": text.author,
            }
            | {key: {label: sign * score for label, score in zip(results.classes, scores, strict=True)}}
            for text, predicted, scores, _ in results.predictions(outcome)
        ],
    }
    return (json.dumps(document, ensure_ascii=False, indent=1) + "\n").encode()


def labels_table(ids: Sequence[str], predictions: Sequence[Prediction]) -> Table:
    """Of new texts."""
    classes = sorted(predictions[0].scores)
    rows: list[list[Value]] = [
        [key, one.label, *_rounded([(one.losses or one.scores)[label] for label in classes])]
        for key, one in zip(ids, predictions, strict=True)
    ]
    kind = "loss" if predictions[0].losses else "score"
    return Table(
        "Labels", [*columns("id", "predicted"), *(Column(c, kind) for c in classes)], rows, [MEANING]
    )
