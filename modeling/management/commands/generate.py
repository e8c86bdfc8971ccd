from argparse import ArgumentParser
from typing import Any

from modeling.evaluation.generation import SETTINGS, Generation
from modeling.management.commands import _evaluating
from modeling.training.references import Reference
from workspace.cli.base import table_format
from workspace.cli.flags import given_in
from workspace.fields import validated


class Command(_evaluating.Command):
    help = "Continue a prompt with one model or several."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("models", nargs="+", metavar="MODEL", help=_evaluating.MODEL)
        _evaluating.add_settings(parser, Generation, SETTINGS, "the texts alone")

    def handle(self, *args: Any, **options: Any) -> None:
        chosen = table_format(options["format"], options["output"], "")
        given = given_in(options, SETTINGS) | {"models": list(map(Reference.to, options["models"]))}
        request = validated(Generation, given | {"prompt": (options["prompt"] or "").strip() or None})
        evaluation = self.evaluate(lambda _: request, options)
        if chosen:
            self.deliver_result(evaluation, None, chosen, options["output"])
            return
        lead = "[{model}] " if len(request.models) > 1 else ""
        texts = [
            (lead + "{prompt}{continuation}").format(**row) for row in request.as_json(evaluation.result)
        ]
        self.stdout.write("\n\n".join(texts))
