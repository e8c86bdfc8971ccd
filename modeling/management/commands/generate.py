"""The `generate` command continues a prompt with models."""

from argparse import ArgumentParser
from typing import Any

from modeling.evaluation.generation import Generation
from modeling.management.commands import _evaluating
from modeling.training.references import Reference
from workspace.cli.flags import given_in, table_format
from workspace.fields import validated


class Command(_evaluating.Command):
    help = "Continue a prompt with one model or several."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("models", nargs="+", metavar="MODEL", help=_evaluating.MODEL)
        _evaluating.add_settings(parser, Generation, "the texts alone")

    def handle(self, *args: Any, **options: Any) -> None:
        file_format = table_format(options["format"], options["output"], "")
        models, prompt = list(map(Reference.to, options["models"])), (options["prompt"] or "").strip() or None
        given = given_in(options, Generation.settings) | {"models": models, "prompt": prompt}
        request = validated(Generation, given)
        evaluation = self.evaluate(lambda _: request, options)
        if file_format:
            self.deliver_result(evaluation, None, file_format, options["output"])
            return
        lead = "[{model}] " if len(request.models) > 1 else ""
        rows = request.as_json(evaluation.result)
        self.stdout.write("\n\n".join((lead + "{prompt}{continuation}").format(**row) for row in rows))
