"""The `profile` command compares the linguistic profiles of texts and models."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from modeling.evaluation.evaluations import figure_of
from modeling.evaluation.inputs import Stash
from modeling.evaluation.profile import TABLES, Profiles
from modeling.management.commands import _evaluating
from modeling.training.references import Reference
from workspace.cli.flags import add_corpus_reading, figure_format, given_in, table_format
from workspace.fields import validated
from workspace.files.text import open_bytes


class Command(_evaluating.Command):
    help = "Compare the linguistic profiles of texts and models. The first text is the reference."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files", nargs="*", metavar="FILE", help=f"CoNLL-U; or raw text in {_evaluating.TEXT}"
        )
        parser.add_argument(
            "--model", action="append", default=[], help=f"to sample from: {_evaluating.MODEL}"
        )
        parser.add_argument("--udpipe", type=Path, metavar="FILE", help="parse with this UDPipe model")
        parser.add_argument(
            "--frequency-corpus",
            action="append",
            default=[],
            metavar="FILE",
            help="where frequent words are counted (default: the model's sources, else all the texts)",
        )
        parser.add_argument("--table", choices=TABLES, help="default: profile, which is features and pos")
        parser.add_argument("--figure", type=Path, metavar="FILE", help="also draw it, as SVG, PDF or PNG")
        add_corpus_reading(parser)
        _evaluating.add_settings(parser, Profiles)

    def handle(self, *args: Any, udpipe: Path | None, figure: Path | None, **options: Any) -> None:
        file_format = table_format(options["format"], options["output"], "markdown")
        image_format = figure_format(None, figure)

        def build_request(stash: Stash) -> Profiles:
            given = given_in(options, Profiles.settings)
            given["models"] = list(map(Reference.to, options["model"]))
            if udpipe:
                with open_bytes(udpipe) as stream:
                    given["udpipe"] = stash.copy(stream, udpipe.name)
            given["texts"] = stash.at(options["files"])
            given["frequencies"] = stash.at(options["frequency_corpus"])
            return validated(Profiles, given).with_defaults()

        evaluation = self.evaluate(build_request, options)
        self.say(f"For its other tables: evalplatform evaluation export {evaluation.pk} --table TABLE")
        self.deliver_result(evaluation, options["table"], file_format, options["output"])
        if figure:
            self.deliver(figure_of(evaluation, image_format), figure)
