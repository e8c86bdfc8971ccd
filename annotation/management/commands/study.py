from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from annotation.checks.design_check import Level
from annotation.management.commands._bundles import BundlingActions
from annotation.management.commands._continuations import SupplyingActions
from annotation.management.commands._from_experiment import LabellingActions
from annotation.management.commands._recruiting import RunningActions
from annotation.management.commands._results import ReportingActions
from annotation.management.commands._sources import sources_near
from annotation.models import Study
from annotation.reports import exports
from annotation.reports.power import check_with_power
from annotation.sharing import spec_files
from annotation.stimuli.items import find_item, item_table
from annotation.stimuli.store import check_study
from annotation.studies import build_jobs, drafts, lifecycle
from annotation.studies.drafts import find_study
from annotation.subjects import seating
from annotation.subjects.links import study_link
from annotation.subjects.simulation import simulate_study
from worker.options import add_device_argument
from worker.waiting import wait_for
from workspace.cli.base import values_of
from workspace.cli.flags import add_team
from workspace.core.errors import InputError
from workspace.core.phrasing import counted, listed
from workspace.tables.formats import write_markdown
from workspace.teams.access import find_team

# These hold ids, personal links or completion codes. So does the table `subjects`.
PRIVATE_ACTIONS = ("invite", "links", "payments", "write")


class Command(LabellingActions, BundlingActions, ReportingActions, RunningActions, SupplyingActions):
    help = "Create, check, open, report and repeat studies."

    def add_actions(self) -> None:
        create = self.action(self.create)
        create.add_argument("file", type=Path, metavar="FILE.toml")
        add_team(create)
        self.action(self.list)
        method: Callable[..., None]
        build, replace = self._on_study(self.build), self._on_study(self.replace)
        for parser in (create, build, replace):
            add_device_argument(parser)
        for parser in (self._on_study(self.item), replace):
            parser.add_argument("item")
        for method in (self.check_design, self.open, self.pause, self.close, self.delete):
            self._on_study(method)
        for method in (self.clone, self.simulate):
            self._on_study(method).add_argument(
                "--as", dest="new_slug", metavar="SLUG", help="the copy's slug"
            )
        self._on_study(self.write).add_argument("--output", type=Path, metavar="FILE")
        super().add_actions()

    def inputs(self, options: Mapping[str, Any]) -> Sequence[Path]:
        """Add the bundles that are compared or taken as a pilot, and what the study was made from."""
        bundles = filter(Path.is_file, map(Path, values_of(options, ("runs", "pilot"))))
        slug, output = options.get("slug"), options.get("output")
        return [*super().inputs(options), *bundles, *(sources_near(slug, output) if slug and output else ())]

    def is_private(self, options: Mapping[str, Any]) -> bool:
        return options["method"].__name__ in PRIVATE_ACTIONS or options.get("table") == "subjects"

    def create(self, file: Path, **options: Any) -> None:
        """Create a study from a TOML file, and build its stimuli."""
        with spec_files.study_from_file(find_team(options.get("team")), file) as study:
            if not study.is_built:
                wait_for(build_jobs.start_build(study))
        self._after_build(study.slug)

    def build(self, slug: str, **options: Any) -> None:
        """Build the stimuli of a draft that has none."""
        study = find_study(slug)
        wait_for(study.active_job or build_jobs.start_build(study))
        self._after_build(slug)

    def _after_build(self, slug: str) -> None:
        study = find_study(slug)
        check = check_study(study)
        if study.spec.stimuli:  # so that a column that was taken for a system is noticed
            self.say(
                f"Read {counted(study.items.count(), 'item')}. The systems are: {listed(study.systems, 50)}."
            )
        for finding in check.findings:
            if finding.level is not Level.OK:
                self.say(str(finding))
        self.stdout.write(slug)
        self.say("It can't open as it is." if check.blocking else f"Next: evalplatform study open {slug}")

    def list(self, **options: Any) -> None:
        """List the studies."""
        for study in Study.objects.all():
            self.stdout.write(f"{study.slug}\t{study.status}\t{study}")

    def check_design(self, slug: str, **options: Any) -> None:
        """Run the design check. Exits non-zero if the study can't open."""
        check = check_with_power(find_study(slug))
        for finding in check.findings:
            self.stdout.write(str(finding))
        if check.blocking:
            raise InputError(f'"{slug}" can\'t open as it is.')

    def item(self, slug: str, item: str, **options: Any) -> None:
        """Show every version of one item."""
        self.deliver(write_markdown(item_table(find_item(find_study(slug), item))), None)

    def replace(self, slug: str, item: str, **options: Any) -> None:
        """Replace a draft's item with the next spare sentence."""
        wait_for(build_jobs.start_replacement(find_item(find_study(slug), item)))
        self.item(slug, item)

    def open(self, slug: str, **options: Any) -> None:
        """Freeze the design and admit subjects, or admit them again."""
        study = find_study(slug)
        lifecycle.open_study(study)
        self.stdout.write(study_link(study))
        self.say("The link works while `evalplatform serve` runs. If you give that a --port, use it here.")

    def pause(self, slug: str, **options: Any) -> None:
        """Turn newcomers away, and let those who are seated finish."""
        lifecycle.pause_study(find_study(slug))

    def close(self, slug: str, **options: Any) -> None:
        """Take no more answers."""
        study = find_study(slug)
        lifecycle.close_study(study)
        if working := seating.at_work(study):
            self.say(f"That cut off {counted(working, 'subject')}. Open it and pause it to let them finish.")

    def delete(self, slug: str, **options: Any) -> None:
        """Delete a study in which no person has taken part."""
        drafts.delete_study(find_study(slug))

    def clone(self, slug: str, new_slug: str | None, **options: Any) -> None:
        """Copy a study and its stimuli into a new draft, and print its slug."""
        self.stdout.write(drafts.clone_study(find_study(slug), new_slug).slug)

    def simulate(self, slug: str, new_slug: str | None, **options: Any) -> None:
        """Fill a copy of a study with simulated subjects, and print its slug."""
        self.stdout.write(simulate_study(find_study(slug), new_slug).slug)
        self.say(exports.SIMULATED)

    def write(self, slug: str, output: Path | None, **options: Any) -> None:
        """Write a study back to TOML. With --output, its corpora or stimuli are written beside the file."""
        study = find_study(slug)
        if output is None:
            self.deliver(spec_files.spec_as_toml(study), None)
        for path in spec_files.write_study(study, output) if output else []:
            self.say(f"Wrote {path}")
