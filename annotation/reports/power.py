"""A stored study's power, with or without a pilot."""

from dataclasses import replace

from annotation.bundle.contents import Bundle
from annotation.checks.design_check import DesignCheck, Level
from annotation.models import Stimulus, Study
from annotation.power.assumptions import Assumptions, seconds_per_text
from annotation.power.pilot import variances_in
from annotation.power.table import Plan, power_findings
from annotation.stats.measures import LeftOut
from annotation.stimuli.store import check_study, require_built
from workspace.core.errors import InputError
from workspace.core.phrasing import joined

SAMPLED_TEXTS = 10_000


def plans_for(study: Study, assumed: Assumptions | None = None, pilot: Bundle | None = None) -> list[Plan]:
    require_built(study)
    spec, grid = study.spec, study.grid
    texts = Stimulus.objects.filter(item__study=study).order_by("pk").values_list("text", flat=True)
    pace = seconds_per_text(texts[:SAMPLED_TEXTS])
    sources = list(study.items.values_list("source", flat=True)[:SAMPLED_TEXTS])
    reading = seconds_per_text(sources) if any(sources) else 0
    plans = [Plan(spec, task, grid, assumed or Assumptions(), pace, reading) for task in spec.tasks]
    if pilot and not any(pilot.spec.task(task.kind) for task in spec.tasks):
        raise InputError(f'The pilot "{pilot.name}" has none of the tasks of "{study.slug}".')
    return [_informed(plan, pilot) for plan in plans] if pilot else plans


def _informed(plan: Plan, pilot: Bundle) -> Plan:
    name = f"{'simulated ' if pilot.manifest.simulated else ''}pilot {pilot.name}"
    result = next((of for of in pilot.results if of.task.kind == plan.task.kind), None)
    try:
        if result is None:
            raise LeftOut("it has no such task")
        found = variances_in(result.statistics)
    except LeftOut as reason:
        return replace(plan, pilot=f"The {name} was not used, as {reason}.")
    if seconds := pilot.seconds_per_trial(plan.task.kind):
        found["seconds"] = seconds
    taken = [field for field in found if field not in plan.assumed.model_fields_set]
    return replace(
        plan, assumed=plan.assumed.with_pilot(found), pilot=f"The {name} gave {joined(taken or ['nothing'])}."
    )


def check_with_power(study: Study) -> DesignCheck:
    """Power blocks nothing, so opening a study doesn't wait for it."""
    check = check_study(study)
    findings = check.findings + ([] if check.blocking else list(power_findings(plans_for(study))))
    return replace(check, findings=sorted(findings, key=lambda finding: list(Level).index(finding.level)))
