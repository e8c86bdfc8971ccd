"""Storing and reading a study's texts. Callers that write hold the draft's lock."""

from collections.abc import Mapping
from typing import Any

from annotation.checks.design_check import DesignCheck, check_design
from annotation.design.grid import About, Cell, grid_of
from annotation.generation.cutting import cut
from annotation.generation.redraws import CompleteItem, DroppedItem, Generated
from annotation.models import Build, Generation, Item, Stimulus, Study
from annotation.stimuli.continuations import Waiting, awaited, copy_continuations, forget_prompts, has_prompts
from workspace.core.errors import InputError

BATCH = 2000


def clear_stimuli(study: Study) -> None:
    study.items.all().delete()
    Build.objects.filter(study=study).delete()
    forget_prompts(study)
    study.systems, study.conditions = [], []
    study.save(update_fields=["systems", "conditions"])


def store_ready_made(study: Study, texts: dict[Cell, str]) -> None:
    clear_stimuli(study)
    grid = grid_of(texts)
    about = [getattr(texts, "about", {}).get(label, About()) for label in grid.items]
    items = Item.objects.bulk_create(
        [
            Item(study=study, label=label, source=own.source, truth=own.label, predictions=own.predictions)
            for label, own in zip(grid.items, about, strict=True)
        ],
        BATCH,
    )
    by_label = {item.label: item for item in items}
    Stimulus.objects.bulk_create(
        [
            Stimulus(item=by_label[c.item], system=c.system, condition=c.condition, text=t)
            for c, t in texts.items()
        ],
        BATCH,
    )
    study.systems, study.conditions = grid.systems, grid.conditions
    study.save(update_fields=["systems", "conditions"])


def store_generated(study: Study, by_label: Mapping[str, CompleteItem]) -> None:
    """Adds the items, or replaces those that have these labels."""
    spec = study.spec
    design, generations, stimuli = spec.design, [], []
    for label, complete in by_label.items():
        item, created = study.items.update_or_create(label=label, defaults={"sentence": complete.sentence})
        if not created:
            item.generations.all().delete()
            item.stimuli.all().delete()
        for generated in complete.generations:
            generations.append(Generation(item=item, **vars(generated)))
            stimuli += [
                Stimulus(
                    item=item,
                    system=generated.system,
                    condition=name,
                    text=cut(generated.text, p + c, design.unit),
                )
                for name, (p, c) in design.conditions.items()
                if p == generated.prompt_length
            ]
    Generation.objects.bulk_create(generations, BATCH)
    Stimulus.objects.bulk_create(stimuli, BATCH)
    study.systems, study.conditions = [system.name for system in spec.systems], list(design.conditions)
    study.save(update_fields=["systems", "conditions"])


def copy_stimuli(source: Study, target: Study) -> None:
    originals = list(source.items.all())
    old_ids = [item.pk for item in originals]
    for item in originals:
        item.pk, item.study = None, target
    new_id = dict(zip(old_ids, (copy.pk for copy in Item.objects.bulk_create(originals, BATCH)), strict=True))
    for model in (Generation, Stimulus):
        rows: list = list(model.objects.filter(item__study=source).order_by("pk"))
        for row in rows:
            row.pk, row.item_id = None, new_id[row.item_id]
        model.objects.bulk_create(rows, BATCH)
    for build in Build.objects.filter(study=source):
        build.pk, build.study = None, target
        build.save()
    copy_continuations(source, target)
    target.systems, target.conditions = source.systems, source.conditions
    target.save(update_fields=["systems", "conditions"])


def stimuli_by_cell(study: Study, field: str, **only: object) -> dict[Cell, Any]:
    """One field of each stimulus, in the order of the grid."""
    rows = Stimulus.objects.filter(item__study=study, **only).values_list(
        "item__label", "system", "condition", field
    )
    found = {Cell(*row[:3]): row[3] for row in rows}
    return {cell: found[cell] for cell in study.grid if cell in found}


def about_items(study: Study) -> dict[str, About]:
    rows = study.items.values_list("label", "source", "truth", "predictions")
    return {row[0]: About(*row[1:]) for row in rows if any(row[1:])}


def require_supplied(study: Study) -> None:
    if (systems := awaited(study)) and has_prompts(study):
        raise Waiting(study, systems)


def require_built(study: Study) -> None:
    if not study.is_built:
        require_supplied(study)
        raise InputError(f'The stimuli of "{study.slug}" are not built yet.')


def check_study(study: Study) -> DesignCheck:
    require_built(study)
    generations = Generation.objects.filter(item__study=study)
    dropped = Build.objects.filter(study=study).values_list("dropped", flat=True).first() or []
    return check_design(
        study.spec,
        study.grid,
        list(stimuli_by_cell(study, "text").items()),
        [Generated(**row) for row in generations.values(*Generated.__annotations__)],
        [DroppedItem(**item) for item in dropped],
    )
