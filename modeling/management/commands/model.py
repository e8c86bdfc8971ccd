"""The `model` command trains, resumes, shows and exports models."""

from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from modeling.corpora import corpus_at
from modeling.lm.settings import ADJUSTABLE, ChainSettings, NetworkSettings, Settings
from modeling.models import TrainedModel
from modeling.training import card, lifecycle, torchrun
from modeling.training.tables import TABLES, draw_curves, sources_table
from worker.flags import add_device_argument
from worker.waiting import wait_for
from workspace.cli.base import CommandGroup
from workspace.cli.flags import (
    add_corpus_reading,
    add_field,
    add_figure_output,
    add_output,
    add_team,
    figure_format,
    given_in,
    table_format,
)
from workspace.core.errors import InputError
from workspace.core.phrasing import listed, pairs
from workspace.teams.access import find_team


class Command(CommandGroup):
    help = "Train, resume and export GPT-2 models and Markov chains."

    def add_actions(self) -> None:
        train = self._training_action(self.train, NetworkSettings)
        train.add_argument(
            "--preset", choices=NetworkSettings.presets, help="default: small, or continue if there is a base"
        )
        train.add_argument(
            "--prefix",
            nargs=2,
            action="append",
            default=[],
            metavar=("SOURCE", "TEXT"),
            help="a line to lead each document of that source; it may hold {title} and {url}",
        )
        self._training_action(self.markov, ChainSettings)
        resume, join = self._model_action(self.resume), self._model_action(self.join)
        for name in ADJUSTABLE:
            add_field(resume, name, NetworkSettings.model_fields[name])
        join.add_argument(
            "--machine", type=int, default=2, metavar="N", help="this machine's number (default: 2)"
        )
        for parser in (train, resume, join):
            add_device_argument(parser)
        self.action(self.list)
        show, figure = self._model_action(self.show), self._model_action(self.figure)
        show.add_argument("--table", choices=TABLES, default="sources", help="default: sources")
        add_output(show, "markdown")
        add_figure_output(figure)
        self._model_action(self.export).add_argument("folder", type=Path, metavar="DIR")
        self._model_action(self.delete)

    def _model_action(self, method: Callable[..., None]) -> ArgumentParser:
        """Add an action whose first argument is a model's name."""
        parser = self.action(method)
        parser.add_argument("name")
        return parser

    def _training_action(self, method: Callable[..., None], kind: type[Settings]) -> ArgumentParser:
        """Add an action that trains a model, with a flag for each of its settings."""
        parser = self._model_action(method)
        parser.add_argument(
            "sources", nargs="+", metavar="SOURCE", help="a file, a folder or a stored corpus"
        )
        add_corpus_reading(parser)
        add_team(parser)
        settings = parser.add_argument_group("settings")
        for name, field in kind.model_fields.items():
            add_field(settings, name, field)
        return parser

    def train(self, preset: str | None, prefix: Any, **options: Any) -> None:
        """Train a tokenizer and a GPT-2 from scratch, or continue any causal model."""
        settings = NetworkSettings.settle(preset, given_in(options, NetworkSettings.model_fields))
        prefixes = {Path(source): text for source, text in prefix}
        if unknown := prefixes.keys() - set(map(Path, options["sources"])):
            raise InputError(
                f'--prefix: "{min(unknown)}" is not among the sources: {listed(options["sources"])}.'
            )
        self._create(settings, prefixes, **options)

    def markov(self, **options: Any) -> None:
        """Train a Markov chain. With the same sources and seed, it holds out the same text as a GPT-2."""
        self._create(ChainSettings.settle(None, given_in(options, ChainSettings.model_fields)), {}, **options)

    def _create(
        self, settings: Settings, prefixes: dict[Path, str], /, name: str, sources: Any, **options: Any
    ) -> None:
        lifecycle.require_free_name(name)
        team, reading = find_team(options["team"]), (options["text_column"], options["encoding"])
        with ExitStack() as undo:
            with self.busy("Storing the sources"):
                stored = [
                    (corpus_at(team, s, Path(s), undo, *reading), prefixes.get(Path(s), "")) for s in sources
                ]
            model = lifecycle.create_model(team, name, settings, stored)
            undo.callback(lifecycle.delete_model, model)
            self.say(f"{name}: {pairs(model.settings_data)}")
            wait_for(model.job)  # a model whose text can't be prepared is not kept
            undo.pop_all()
        self._wait(model)

    def _wait(self, model: TrainedModel) -> None:
        try:
            while not (model := lifecycle.find_model(model.name)).files:
                wait_for(model.job)
        except (KeyboardInterrupt, InputError):
            self.say(f"Stopped. To go on: evalplatform model resume {model}")
            raise
        self.deliver_table(sources_table(model), "markdown", None)

    def resume(self, name: str, **options: Any) -> None:
        """Resume from the last checkpoint, or wait for a model that is being trained."""
        model, changes = lifecycle.find_model(name), given_in(options, ADJUSTABLE)
        if changes or not model.job.is_active:
            lifecycle.resume(model, changes)
        self._wait(model)

    def join(self, name: str, machine: int, **options: Any) -> None:
        """Take part from this machine in training that was started with --machines."""
        torchrun.join(lifecycle.find_model(name), machine)

    def list(self, **options: Any) -> None:
        """List the models that were trained here."""
        for model in TrainedModel.objects.select_related("job").defer("job__log"):
            self.stdout.write(f"{model}\t{model.kind}\t{model.state}")

    def show(self, name: str, table: str, format: str | None, output: Path | None, **options: Any) -> None:
        """Print a table of a model's sources and perplexities, settings, losses or samples."""
        file_format = table_format(format, output, "markdown")
        self.deliver_table(TABLES[table](lifecycle.find_model(name)), file_format, output)

    def figure(self, name: str, format: str | None, output: Path | None, **options: Any) -> None:
        """Draw the loss curves."""
        model, file_format = lifecycle.find_model(name), figure_format(format, output)
        if not model.points.exists():
            raise InputError(f'"{name}" has no losses to draw.')
        self.deliver(draw_curves(model, file_format), output, binary=file_format != "svg")

    def export(self, name: str, folder: Path, **options: Any) -> None:
        """Write the model, or else its last checkpoint, as a folder with a model card."""
        card.write_folder(lifecycle.find_model(name), folder)
        self.say(f"Wrote {folder}")

    def delete(self, name: str, **options: Any) -> None:
        """Delete a model that no study or other model uses."""
        lifecycle.delete_model(lifecycle.find_model(name))
