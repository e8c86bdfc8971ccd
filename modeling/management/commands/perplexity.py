"""The `perplexity` command measures models on texts."""

from argparse import ArgumentParser
from typing import Any

from modeling.evaluation.inputs import Stash
from modeling.evaluation.perplexity import Perplexity, held_out_of
from modeling.management.commands import _evaluating
from modeling.training.references import Reference
from workspace.cli.flags import add_corpus_reading, given_in, table_format
from workspace.core.errors import InputError
from workspace.fields import validated


class Command(_evaluating.Command):
    help = "Measure a model's perplexity on files, or else on its own held-out text."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", metavar="MODEL", help=_evaluating.MODEL)
        parser.add_argument("files", nargs="*", metavar="FILE", help=_evaluating.TEXT)
        parser.add_argument("--held-out", action="store_true", help="also measure its held-out text")
        parser.add_argument("--also", action="append", default=[], metavar="MODEL", help="another model")
        add_corpus_reading(parser)
        _evaluating.add_settings(parser, Perplexity)

    def handle(self, *args: Any, **options: Any) -> None:
        file_format = table_format(options["format"], options["output"], "markdown")
        models = [Reference.to(name) for name in (options["model"], *options["also"])]
        held_out = held_out_of(models) if options["held_out"] or not options["files"] else []
        if options["held_out"] and not held_out:
            raise InputError("--held-out: only a model trained here has held-out text.")

        def build_request(stash: Stash) -> Perplexity:
            given = {"models": models, "texts": held_out + stash.at(options["files"])}
            return validated(Perplexity, given | given_in(options, Perplexity.settings))

        self.deliver_result(self.evaluate(build_request, options), None, file_format, options["output"])
