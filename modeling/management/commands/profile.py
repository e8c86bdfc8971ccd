from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from modeling.evaluation.evaluations import figure_of
from modeling.evaluation.inputs import Stash
from modeling.evaluation.profile import SETTINGS, TABLES, Profiles
from modeling.management.commands import _evaluating
from modeling.training.references import Reference
from workspace.cli.base import figure_format, table_format
from workspace.cli.flags import add_corpus_reading, given_in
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
        _evaluating.add_settings(parser, Profiles, SETTINGS)

    def handle(self, *args: Any, udpipe: Path | None, figure: Path | None, **options: Any) -> None:
        chosen, drawn_as = (
            table_format(options["format"], options["output"], "markdown"),
            figure_format(None, figure),
        )

        def ask(stash: Stash) -> Profiles:
            given = given_in(options, SETTINGS) | {"models": list(map(Reference.to, options["model"]))}
            if udpipe:
                with open_bytes(udpipe) as stream:
                    given["udpipe"] = stash.copy(stream, udpipe.name)
            given |= {
                "texts": stash.at(options["files"]),
                "frequencies": stash.at(options["frequency_corpus"]),
            }
            return validated(Profiles, given).with_defaults()

        evaluation = self.evaluate(ask, options)
        self.say(f"For its other tables: evalplatform evaluation export {evaluation.pk} --table TABLE")
        self.deliver_result(evaluation, options["table"], chosen, options["output"])
        if figure:
            self.deliver(figure_of(evaluation, drawn_as), figure)
