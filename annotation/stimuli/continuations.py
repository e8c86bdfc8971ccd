"""Storing a study's prompts, and what was written for them elsewhere. Writers hold the draft's lock."""

from annotation.generation.prompts import Prompts
from annotation.generation.supplied import Draw, Supplied
from annotation.models import Continuations, Study
from workspace.core.errors import InputError
from workspace.core.phrasing import joined, listed

PROMPTS = ""  # their row is that of no system, since every system has a name


class Waiting(InputError):
    def __init__(self, study: Study, systems: list[str]) -> None:
        self.slug, self.systems = study.slug, systems
        super().__init__(
            f'"{study.slug}" waits for the continuations of {joined(systems)}. '
            "Export its prompts, continue them, and supply the file."
        )


def files_of(study: Study) -> dict[str, str]:
    """Each "file" system's file name, which is empty until it is supplied."""
    systems = [system.name for system in study.spec.systems if system.is_supplied]
    names = dict(study.continuations.values_list("system", "name")) if systems else {}
    return {system: names.get(system, "") for system in systems}


def awaited(study: Study) -> list[str]:
    return [system for system, name in files_of(study).items() if not name]


def require_file_system(study: Study, system: str | None = None) -> None:
    if not (systems := files_of(study)):
        raise InputError(f'"{study.slug}" has no system of the kind "file".')
    if system is not None and system not in systems:
        raise InputError(f'"{study.slug}" has no "file" system "{system}". It has: {listed(systems)}.')


def has_prompts(study: Study) -> bool:
    return study.continuations.filter(system=PROMPTS).exists()


def prompts_of(study: Study) -> Prompts:
    require_file_system(study)
    if stored := study.continuations.filter(system=PROMPTS).first():
        return Prompts(study.spec.design, stored.rows)
    raise InputError(f'The prompts of "{study.slug}" are not drawn yet.')


def store_prompts(study: Study, prompts: Prompts) -> None:
    study.continuations.update_or_create(system=PROMPTS, defaults={"rows": prompts.openings})


def forget_prompts(study: Study) -> None:
    """The continuations stay, as they may have been costly and may still fit."""
    study.continuations.filter(system=PROMPTS).delete()


def supplied_to(study: Study) -> dict[str, Supplied]:
    stored = study.continuations.filter(system__in=files_of(study))
    return {own.system: Supplied(own.name, [Draw(*row) for row in own.rows]) for own in stored}


def store_supplied(study: Study, system: str, supplied: Supplied) -> None:
    study.continuations.update_or_create(
        system=system, defaults={"name": supplied.name, "rows": supplied.draws}
    )


def copy_continuations(source: Study, target: Study) -> None:
    for own in Continuations.objects.filter(study=source):
        own.pk, own.study = None, target
        own.save()
