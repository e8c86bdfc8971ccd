from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.analysis.figures import PLOTS
from annotation.analysis.outside import analyse, mapping
from annotation.analysis.report import REPORT_FORMATS
from annotation.management.commands._reporting import add_include
from annotation.tasks import TASK_KINDS
from annotation.tasks.rating.scoring import SCALES
from workspace import commands
from workspace.errors import InputError
from workspace.figures import FIGURE_TYPES
from workspace.flags import add_encoding
from workspace.tables.files import open_text
from workspace.tables.writing import FORMATS


class Command(commands.Command):
    help = "Analyse judgements that were collected anywhere. The file needs subject, item, system and answer."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.csv")
        parser.add_argument("--task", choices=TASK_KINDS, required=True)
        pairs: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
        parser.add_argument("--columns", metavar="OURS=YOURS", help="such as subject=rater", **pairs)
        parser.add_argument(
            "--answers", metavar="YOURS=OURS", help="such as machine=yes, or skip= for none", **pairs
        )
        parser.add_argument("--gold", metavar="SYSTEM", help="the human text, for d′")
        parser.add_argument("--machine-answer", help="yes, no or none; for ranking last, first or none")
        parser.add_argument("--criterion", help="only this one")
        parser.add_argument("--abstain", action="store_true", help="count invalid answers as abstentions")
        parser.add_argument("--scale", choices=SCALES, help="of ratings; default: by the answers")
        parser.add_argument("--ends", nargs=2, type=float, metavar=("LOW", "HIGH"), help="of that scale")
        add_include(parser)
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
            chosen = commands.figure_format(format, output)
        elif table or format or output:
            chosen = commands.table_format(format, output)
            table = table or (None if chosen in REPORT_FORMATS else "counts")
        else:
            chosen = "markdown"
        report = analyse(
            open_text(options["file"], options["encoding"]),
            options["task"],
            columns=mapping(options["columns"]),
            answers=mapping(options["answers"]),
            **{
                name: options[name]
                for name in ("gold", "machine_answer", "criterion", "include", "abstain", "scale", "ends")
            },
        )
        if plot:
            self.deliver(report.figure(plot, chosen), output, binary=chosen != "svg")
        elif table:
            self.deliver_with_notes(report.table(table), chosen, output)
        else:
            self.deliver(REPORT_FORMATS[chosen](report), output)
