"""The actions of `study` that bring continuations from elsewhere."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from annotation.generation.prompts import PROMPT_FORMATS
from annotation.generation.supplied import read_continuations
from annotation.management.commands._actions import StudyActions
from annotation.models import Study
from annotation.stimuli import continuations
from annotation.studies import build_jobs
from annotation.studies.drafts import find_study
from worker.options import add_device_argument
from worker.waiting import wait_for
from workspace.cli.flags import add_encoding
from workspace.core.errors import InputError
from workspace.core.phrasing import listed
from workspace.files.text import open_text


class SupplyingActions(StudyActions):
    _after_build: Callable[[str], None]

    def add_actions(self) -> None:
        super().add_actions()
        prompts, supply = self._on_study(self.prompts), self._on_study(self.supply)
        prompts.add_argument("--format", choices=PROMPT_FORMATS, help="default: by the suffix, else csv")
        prompts.add_argument("--output", type=Path, metavar="FILE")
        supply.add_argument("system")
        supply.add_argument("file", type=Path, metavar="FILE")
        add_encoding(supply)
        add_device_argument(supply)

    def handle(self, *args: Any, method: Callable[..., None], **options: Any) -> None:
        """For the actions that build, waiting for a file is a step on the way and no failure."""
        try:
            super().handle(*args, method=method, **options)
        except continuations.Waiting as waiting:
            if method.__name__ not in ("create", "build", "supply"):
                raise
            self.stdout.write(slug := waiting.slug)
            self.say(str(waiting))
            self.say(f"Next: evalplatform study prompts {slug} --output prompts.csv")
            for system in waiting.systems:
                self.say(f"Then: evalplatform study supply {slug} {shlex.quote(system)} FILE")

    def prompts(self, slug: str, format: str | None, output: Path | None, **options: Any) -> None:
        """Export the prompts and their spares, for a system of the kind "file" to continue."""
        chosen = PROMPT_FORMATS.get(format or (output.suffix[1:].lower() if output else "csv"))
        if chosen is None:
            raise InputError(
                f"Give --format, or end the name of {output} in one of: {listed(PROMPT_FORMATS)}."
            )
        table = continuations.prompts_of(_with_prompts(find_study(slug))).table
        self.deliver(chosen.write(table), output, binary=chosen.binary)
        self.say(*table.notes)

    def supply(self, slug: str, system: str, file: Path, encoding: str | None, **options: Any) -> None:
        """Import a "file" system's continuations, and build the stimuli once none is missing."""
        study = find_study(slug)
        continuations.require_file_system(study, system)
        supplied = read_continuations(open_text(file, encoding, language=study.spec.language))
        if job := build_jobs.supply(_with_prompts(study), system, supplied):
            wait_for(job)
        self._after_build(slug)


def _with_prompts(study: Study) -> Study:
    if not continuations.has_prompts(study):
        wait_for(build_jobs.start_drawing(study))
    return study
