"""This module measures a trained model on its held-out text, and publishes it."""

from dataclasses import asdict
from pathlib import Path

from modeling.corpora import documents_of, texts_in
from modeling.inference.perplexity import measurer_for
from modeling.models import TrainedModel
from modeling.text.overlap import share_seen
from modeling.training.card import CARD, card_of
from modeling.training.lifecycle import locked, model_of
from modeling.training.references import fingerprints_of
from worker.attempts import Attempt
from workspace.storage.folders import delete_on_commit, storing


def finish(attempt: Attempt, model: TrainedModel, folder: Path) -> None:
    """Measure the model in the folder, write its card, and store it as the finished model.

    Its token files and checkpoints are deleted, and only its own files and its fingerprints are kept.
    """
    attempt.report("Measuring the held-out perplexity")
    measure, sources = measurer_for(str(folder)), list(model.sources.all())
    for source in sources:
        if source.held_out:
            source.measured = asdict(measure(documents_of(source.held_out), source.prefix))
            source.overlap = share_seen(texts_in(source.held_out), fingerprints_of([model]))
    (folder / CARD).write_text(card_of(model, sources), encoding="utf-8")
    model.token_files = model.checkpoint = []
    with storing(folder, f"{model.storage}/model") as model.files, attempt.publishing(locked(model)):
        model_of(attempt)
        for source in sources:
            source.save(update_fields=["measured", "overlap"])
        model.save()
        kept = {key.split("/")[-2] for key in model.files + model.fingerprints}
        delete_on_commit(model.storage, keeping=kept)
