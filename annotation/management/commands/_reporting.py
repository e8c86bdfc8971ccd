"""The actions of `study` that read its results."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from annotation import bundling, exports, results
from annotation.analysis.assumptions import Assumptions
from annotation.analysis.figures import PLOTS
from annotation.analysis.planning import power_table
from annotation.analysis.replication import compare_runs
from annotation.analysis.report import REPORT_FORMATS
from annotation.bundle.contents import Bundle
from annotation.bundle.verifying import faults_in, stored_tables
from annotation.definition import find_study
from annotation.management.commands._labelling import LabellingActions
from annotation.planning import plans_for
from annotation.tasks import TASK_KINDS
from workspace.commands import figure_format, table_format
from workspace.errors import InputError
from workspace.fields import validated
from workspace.flags import add_field, add_figure_output, add_output, given_in
from workspace.phrasing import counted, listed, suggestion
from workspace.tables.latex import escape
from workspace.tables.writing import as_document, json_bytes, write_markdown
from workspace.teams import default_team


def add_include(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--include", nargs="+", choices=results.OPTIONAL, default=[], help="also count these subjects"
    )


def report_format(named: str | None, output: Path | None) -> str:
    """Of several tables at once."""
    chosen = table_format(named, output, "markdown")
    if chosen not in REPORT_FORMATS:
        raise InputError(
            f"{chosen} holds one table, so name it with --table. "
            f"All of them come as: {listed(REPORT_FORMATS)}."
        )
    return chosen


class ReportingActions(LabellingActions):
    def add_actions(self) -> None:
        super().add_actions()
        on_study: list[Callable[..., None]] = [
            self.power,
            self.export,
            self.figure,
            self.report,
            self.methods,
            self.bundle,
        ]
        power, export, figure, report, methods, bundle = map(self._on_study, on_study)
        power.add_argument("--pilot", metavar="RUN", help="a study's slug, or a bundle")
        for name, field in Assumptions.model_fields.items():
            add_field(power, name, field)
        export.add_argument(
            "--table",
            choices=exports.TABLES,
            default="counts",
            metavar="TABLE",
            help=f"{listed(exports.TABLES, 99)}; default: counts",
        )
        add_output(export, "csv")
        figure.add_argument("--task", choices=TASK_KINDS, required=True)
        figure.add_argument("--plot", choices=PLOTS, default="shares", help="default: shares")
        figure.add_argument("--criterion", help="if the task has several")
        add_figure_output(figure)
        report.add_argument(
            "--format", choices=REPORT_FORMATS, help="default: by the output's suffix, else markdown"
        )
        methods.add_argument("--format", choices=["text", "latex"], default="text")
        for parser in (report, methods, bundle):
            parser.add_argument("--output", type=Path, metavar="FILE")
        verify, load, compare = (
            self.action(self.verify),
            self.action(self.import_bundle),
            self.action(self.compare),
        )
        for parser in (verify, load):
            parser.add_argument("file", type=Path, metavar="BUNDLE.zip")
        load.add_argument("--as", dest="new_slug", metavar="SLUG", help="the new study's slug")
        compare.add_argument("runs", nargs=2, metavar="RUN", help="a study's slug, or a bundle")
        compare.add_argument("--table", help="one table, such as ranking-scores or ranking-pairs")
        for parser in (power, compare):
            add_output(parser, "markdown")
        for parser in (export, figure, report, methods, bundle, compare, power):
            add_include(parser)

    def power(
        self,
        slug: str,
        pilot: str | None,
        format: str | None,
        include: Any,
        output: Path | None,
        **options: Any,
    ) -> None:
        """Say what difference the study can detect, and what a given difference needs."""
        chosen = table_format(format, output, "markdown")
        assumed = validated(Assumptions, given_in(options, Assumptions.model_fields))
        plans = plans_for(find_study(slug), assumed, bundling.find_run(pilot, include) if pilot else None)
        with self.busy("Simulating"):
            table = power_table(plans)
        self.deliver_with_notes(table, chosen, output)

    def export(
        self, slug: str, table: str, format: str | None, include: Any, output: Path | None, **options: Any
    ) -> None:
        """Print a table, or write it to a file."""
        chosen = table_format(format, output)
        built = exports.build_table(find_study(slug), table, include)
        self.deliver_table(built, chosen, output)
        for note in built.notes:
            self.say(note)

    def figure(
        self, slug: str, task: str, format: str | None, include: Any, output: Path | None, **options: Any
    ) -> None:
        """Draw a task's results, with their intervals."""
        chosen = figure_format(format, output)
        drawn = results.figure(find_study(slug), task, chosen, include, options["plot"], options["criterion"])
        self.deliver(drawn, output, binary=chosen != "svg")

    def report(
        self, slug: str, format: str | None, include: Any, output: Path | None, **options: Any
    ) -> None:
        """Print the summary, every statistic and the methods paragraph."""
        write = REPORT_FORMATS[report_format(format, output)]
        self.deliver(write(results.full_report(find_study(slug), include)), output)

    def methods(self, slug: str, format: str, include: Any, output: Path | None, **options: Any) -> None:
        """Print a methods paragraph to paste into a paper."""
        paragraph = results.full_report(find_study(slug), include).methods
        self.deliver(f"{escape(paragraph) if format == 'latex' else paragraph}\n".encode(), output)

    def bundle(self, slug: str, include: Any, output: Path | None, **options: Any) -> None:
        """Write the whole study to one zip file, and print its name."""
        study = find_study(slug)
        output = output or Path(exports.export_name(study, "bundle", ".zip"))
        self.deliver(bundling.bundle_study(study, include), output)
        self.stdout.write(str(output))

    def verify(self, file: Path, **options: Any) -> None:
        """Check a bundle's checksums, and recompute its tables from its judgements."""
        bundle = Bundle.at(file)
        if faults := faults_in(bundle):
            made = f"It was made with evalplatform {bundle.manifest.versions.get('evalplatform')}."
            raise InputError("\n".join([f"{file} does not verify. {made}", *faults]))
        if bundle.manifest.simulated:
            self.say(exports.SIMULATED)
        self.stdout.write(
            f"Verified: {counted(len(bundle.files), 'checksum')}, "
            f"and {counted(len(stored_tables(bundle)), 'table')} "
            "from "
            f"{counted(len(bundle.judgements), 'judgement')}."
        )

    def import_bundle(self, file: Path, new_slug: str | None, **options: Any) -> None:
        """Make a new draft with a bundle's texts, wording and seats, and print its slug."""
        slug = bundling.import_bundle(default_team(), Bundle.at(file), new_slug).slug
        self.stdout.write(slug)
        self.say(f"Next: evalplatform study open {slug}")

    def compare(
        self,
        runs: Any,
        table: str | None,
        format: str | None,
        include: Any,
        output: Path | None,
        **options: Any,
    ) -> None:
        """Compare two runs of a study."""
        tables, notes = compare_runs(*(bundling.find_run(name, include).run for name in runs))
        if table and table not in tables:
            raise InputError(f'The comparison has no table "{table}". {suggestion(table, tables)}')
        if table:
            self.deliver_with_notes(tables[table], table_format(format, output, "markdown"), output)
        elif report_format(format, output) == "json":
            self.deliver(json_bytes({name: as_document(one) for name, one in tables.items()}), output)
        else:
            self.deliver(b"\n".join(map(write_markdown, tables.values())), output)
        for note in notes:
            self.say(note)
