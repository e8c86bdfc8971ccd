"""The job that trains a neural model, from its last checkpoint if it has one."""

import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from modeling.corpora import texts_in
from modeling.lm.settings import NetworkSettings
from modeling.models import Point, TrainedModel
from modeling.text.continuation import first_words
from modeling.text.documents import without_controls
from modeling.text.drawing import drawn
from modeling.trained import processes
from modeling.trained.finishing import finish
from modeling.trained.lifecycle import TRAIN, locked, model_of
from modeling.trained.references import base_of
from worker.attempts import Attempt
from worker.registry import handles
from workspace.errors import InputError
from workspace.phrasing import pairs
from workspace.storage import delete_folders, fetched, storing

if TYPE_CHECKING:
    from modeling.lm.pretraining import Pretraining

POINTS = 200  # on a curve, unless that would put them over 100 steps apart
PROMPTS, PROMPT_WORDS = 3, 3
MAKE_ROOM = "Make room in EVALPLATFORM_HOME and TMPDIR."


@handles(TRAIN)
def train(attempt: Attempt) -> None:
    model = model_of(attempt)
    settings = NetworkSettings(**model.settings_data)
    if settings.all_processes > 1 and not processes.is_launched():
        processes.lead(attempt, model.name, settings)
        return
    from modeling.lm.pretraining import Pretraining, join_processes

    accelerator = join_processes(settings.processes) if processes.is_launched() else None
    with ExitStack() as stack:
        data = stack.enter_context(fetched(model.token_files))
        with ExitStack() as loading:
            start: dict[str, Any] = {}
            if model.checkpoint:
                start["checkpoint"] = loading.enter_context(fetched(model.checkpoint))
            elif base := base_of(model):
                start["base"] = loading.enter_context(base.located())
            training = Pretraining(settings, data, accelerator=accelerator, **start)
        try:
            if accelerator and not accelerator.is_main_process:
                while training.steps_done < settings.steps:
                    training.step()
                accelerator.end_training()
                sys.exit()  # the main process ends the job
            _Recorder(attempt, model, settings, training).run()
            if accelerator:
                accelerator.end_training()
            folder = Path(stack.enter_context(TemporaryDirectory()))
            training.save(folder, resumable=False)
            del training  # the model is loaded again to be measured, as a user would load it
            finish(attempt, model, folder)
        except (InputError, OSError) as error:
            raise InputError(f"{_cause(error)} {_what_is_kept(model)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"The model can't be written: {error.strerror or error}. " + MAKE_ROOM
    return str(error)


def _what_is_kept(model: TrainedModel) -> str:
    if step := TrainedModel.objects.filter(pk=model.pk).values_list("step", flat=True).first():
        return f"The checkpoint of step {step:,} is kept, and training can be resumed from it."
    return "There is no checkpoint yet, so a resumed run starts again."


class _Recorder:
    """Takes the steps in the main process, and stores their points and checkpoints."""

    def __init__(
        self, attempt: Attempt, model: TrainedModel, settings: NetworkSettings, training: "Pretraining"
    ) -> None:
        self._attempt, self._model, self._settings, self._training = attempt, model, settings, training
        texts = texts_in(model.held_out) if model.held_out else ()
        openings = (first_words(paragraph, PROMPT_WORDS) for text in texts for paragraph in text.split("\n"))
        self._prompts = drawn(openings, PROMPTS, settings.seed)

    def run(self) -> None:
        settings, training = self._settings, self._training
        self._begin()
        every, losses, activity = min(max(1, settings.steps // POINTS), 100), [], "Training"
        while training.steps_done < settings.steps:
            self._attempt.report(activity, training.steps_done, settings.steps)
            losses.append(training.step())
            step = training.steps_done
            at_checkpoint = step % settings.checkpoint_every == 0 or step == settings.steps
            if not (at_checkpoint or step % every == 0):
                continue
            point, losses = Point(model=self._model, step=step, loss=fmean(losses)), []
            if at_checkpoint:
                self._checkpoint(point)
                activity = f"Training; held-out loss {fmean(point.held_out):.3f} at step {step:,}"
                print(
                    f"Step {step:,}: loss {point.loss:.4f}, held out", *(f"{x:.4f}" for x in point.held_out)
                )
            else:
                with locked(self._model), self._attempt.holding():
                    point.save()

    def _begin(self) -> None:
        """Forgets what an earlier attempt did after the checkpoint."""
        model, settings = self._model, self._settings
        stint = {
            "from step": model.step,
            "learning rate": settings.learning_rate,
            "processes": settings.all_processes,
            **self._training.provenance,
        }
        print(pairs(stint))
        model.stints = [*(earlier for earlier in model.stints if earlier["from step"] < model.step), stint]
        model.facts["weights"] = self._training.weights
        with locked(model), self._attempt.holding():
            model_of(self._attempt)
            model.points.filter(step__gt=model.step).delete()
            model.save(update_fields=["stints", "facts"])
        self._prune()

    def _checkpoint(self, point: Point) -> None:
        model, attempt, training = self._model, self._attempt, self._training
        point.held_out = training.held_out_losses()
        texts = map(without_controls, training.samples(self._prompts))
        point.samples = list(zip(self._prompts, texts, strict=True))
        with TemporaryDirectory() as scratch:
            training.save(Path(scratch), resumable=True)
            prefix = f"{model.storage}/checkpoints/{attempt.job_id}-{attempt.number}-{point.step}"
            with storing(Path(scratch), prefix) as keys, locked(model), attempt.holding(checkpoint=True):
                TrainedModel.objects.filter(pk=model.pk).update(checkpoint=keys, step=point.step)
                point.save()
        model.checkpoint, model.step = keys, point.step
        self._prune()

    def _prune(self) -> None:
        """Never touches a later attempt's files, which one that wakes late would otherwise do."""
        current = {key.split("/")[-2] for key in self._model.checkpoint}
        mine = (self._attempt.job_id, self._attempt.number)
        delete_folders(
            f"{self._model.storage}/checkpoints",
            lambda name: name not in current and tuple(map(int, name.split("-")[:2])) <= mine,
        )
