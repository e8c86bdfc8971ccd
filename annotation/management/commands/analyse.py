import re
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.analysis.figures import PLOTS
from annotation.analysis.report import REPORT_FORMATS
from annotation.external.analyse import INCLUDABLE, analyse
from annotation.external.arguments import by_criterion, ends_by_criterion, mapping
from annotation.management.commands._results import add_raters
from annotation.tasks import TASK_KINDS
from annotation.tasks.base.reader import REPEATS
from annotation.tasks.rating.kind import SCALES
from workspace.cli import base
from workspace.cli.flags import add_encoding
from workspace.core.errors import InputError
from workspace.core.phrasing import listed
from workspace.figures.drawing import FIGURE_TYPES
from workspace.tables.formats import FORMATS

# The options that `analyse` takes as they are.
PLAIN = ("repeats", "raters", "gold", "machine_answer", "criterion", "include", "abstain", "encoding")


class Command(base.Command):
    help = "Analyse judgements that were collected anywhere. The file needs subject, item, system and answer."

    def add_arguments(self, parser: ArgumentParser) -> None:
        # Before Python 3.14, argparse takes the value in "--answers -99=" for an option.
        parser._negative_number_matcher = re.compile(r"-\.?\d")
        parser.add_argument("file", type=Path, metavar="FILE.csv")
        parser.add_argument("--task", choices=TASK_KINDS, required=True)
        several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
        parser.add_argument(
            "--columns",
            metavar="OURS=YOURS",
            help="such as subject=rater. Repeat system= and answer= for several texts to a row; "
            "system==NAME gives a value that is in no cell",
            **several,
        )
        parser.add_argument(
            "--answers", metavar="YOURS=OURS", help="such as machine=yes, or 99= for none", **several
        )
        parser.add_argument("--where", metavar="COLUMN=VALUE", help="keep only those rows", **several)
        parser.add_argument(
            "--repeats", choices=REPEATS, help="what to make of a subject's several rows for one text"
        )
        add_raters(parser)
        parser.add_argument("--gold", metavar="SYSTEM", help="the human text, for d′")
        parser.add_argument("--machine-answer", help="yes, no or none; for ranking last, first or none")
        parser.add_argument("--criterion", help="only this one")
        parser.add_argument("--abstain", action="store_true", help="count invalid answers as abstentions")
        each: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument(
            "--scale",
            metavar="[CRITERION=]SCALE",
            help=f"of ratings: {listed(SCALES)}; default: by the answers",
            **each,
        )
        parser.add_argument(
            "--ends",
            nargs=2,
            metavar=("LOW", "HIGH"),
            help="of that scale; fluency=1 5 is for one criterion",
            **each,
        )
        parser.add_argument("--include", choices=INCLUDABLE, help="also count these subjects", **several)
        add_encoding(parser)
        one = parser.add_mutually_exclusive_group()
        one.add_argument("--table", help="counts, scores, pairs and so on; default: the whole report")
        one.add_argument("--plot", choices=PLOTS, help="a figure instead")
        parser.add_argument(
            "--format", choices=[*FORMATS, *FIGURE_TYPES], help="default: by the output's suffix"
        )
        parser.add_argument("--output", type=Path, metavar="FILE")

    def handle(
        self,
        *args: Any,
        table: str | None,
        plot: str | None,
        format: str | None,
        output: Path | None,
        **options: Any,
    ) -> None:
        if format and (format in FIGURE_TYPES) != bool(plot):
            raise InputError(f"--format {format} {'is not for a figure' if plot else 'needs --plot'}.")
        if plot:
            chosen = base.figure_format(format, output)
        elif table or format or output:
            chosen = base.table_format(format, output)
            table = table or (None if chosen in REPORT_FORMATS else "counts")
        else:
            chosen = "markdown"
        report = analyse(
            options["file"],
            options["task"],
            columns=mapping(options["columns"]),
            answers=mapping(options["answers"]),
            where=mapping(options["where"]),
            scale=by_criterion(options["scale"], "--scale"),
            ends=ends_by_criterion(" to ".join(ends) for ends in options["ends"]),
            **{name: options[name] for name in PLAIN},
        )
        if plot:
            self.deliver(report.figure(plot, chosen), output, binary=chosen != "svg")
        elif table:
            self.deliver_with_notes(report.table(table), chosen, output)
        else:
            self.deliver(REPORT_FORMATS[chosen](report), output)
