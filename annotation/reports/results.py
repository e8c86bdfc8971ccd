"""Reading a study's judgements for its tables, figures and report."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from annotation.analysis import results
from annotation.analysis.methods import describe_design
from annotation.analysis.report import Report
from annotation.analysis.results import TaskResult, results_of, turnout
from annotation.models import Generation, Judgement, Study, Subject
from annotation.spec.procedure import excluded_items_note, procedure
from annotation.stats.raters import RANDOM
from annotation.stimuli.store import about_items, require_built
from workspace.core.errors import InputError
from workspace.core.phrasing import counted, listed

OPTIONAL = results.OPTIONAL


def task_results(
    study: Study, kind: str, include: Collection[str] = (), raters: str = RANDOM
) -> list[TaskResult]:
    require_built(study)
    spec = study.spec
    task = spec.task(kind)
    if task is None:
        raise InputError(f'"{study.slug}" has no {kind} task. It has: {listed(t.kind for t in spec.tasks)}.')
    # Read once, so that the notes and the counts agree while people are still answering.
    subjects = Subject.objects.filter(study=study, seat__task=kind).with_status()
    who = turnout(dict(subjects.values_list("pk", "status")), include)  # type: ignore[misc]
    cell = ("stimulus__item__label", "stimulus__system", "stimulus__condition")
    rows = (
        Judgement.objects.filter(subject__in=who.subjects)
        .exclude(stimulus__item__label__in=study.excluded_items)
        .order_by("subject__seat__number", "subject__turn", "trial", "position")
        .values_list("subject__label", *cell, "answer", "trial", "position", "criterion")
    )
    found = results_of(
        spec,
        task,
        spec.wording(task),
        study.systems,
        study.conditions,
        who,
        list(rows),
        about_items(study),
        raters,
    )
    return [replace(of, remarks=of.remarks + excluded_items_note(study.excluded_items)) for of in found]


def report_of(
    study: Study, include: Collection[str] = (), only: str | None = None, raters: str = RANDOM
) -> Report:
    """Of every task, or of one. Its methods paragraph lacks the design, which `full_report` adds."""
    kinds = [only] if only else [task.kind for task in study.spec.tasks]
    return Report(
        study.spec.title,
        [of for kind in kinds for of in task_results(study, kind, include, raters)],
        study.simulated,
    )


def full_report(study: Study, include: Collection[str] = (), raters: str = RANDOM) -> Report:
    report = report_of(study, include, raters=raters)
    return replace(report, design=describe(study, report.results))


def describe(study: Study, found: Sequence) -> str:
    kept: Counter[str] = Counter()
    rejected: Counter[str] = Counter()
    for system, redraws in Generation.objects.filter(item__study=study).values_list("system", "redraws"):
        kept[system] += 1
        rejected[system] += len(redraws)
    redrawn = {name: 100 * rejected[name] / (kept + rejected)[name] for name in study.systems if kept[name]}
    return " ".join([describe_design(study.spec, study.grid, found, redrawn), *_as_it_ran(study)])


def _as_it_ran(study: Study) -> Iterator[str]:
    if not study.simulated:  # whose subjects skip the optional steps
        yield from procedure(study.spec)
    if screened_out := study.screened_out.count():
        yield f"Screening turned away {counted(screened_out, 'applicant')}."
    if excluded := len(study.excluded_items):
        yield f"We excluded {counted(excluded, 'item')} from the analysis after the study had opened."
    for change in study.changes.filter(action__in=["add_seats", "remove_seats", "reword"], seated__gt=0):
        when = f"After {counted(change.seated, 'subject')} had joined"
        if change.action == "reword":
            yield f"{when}, we amended the {change.target.replace('_', ' ')}."
        else:
            moved = "raised" if change.action == "add_seats" else "lowered"
            yield f"{when}, we {moved} the seats for {change.target} from {change.before} to {change.after}."


def figure(
    study: Study,
    kind: str,
    file_format: str,
    include: Collection[str] = (),
    plot: str | None = None,
    criterion: str | None = None,
    raters: str = RANDOM,
) -> bytes:
    report = report_of(study, include, kind, raters)
    return report.figure(plot, file_format, report.result(criterion))
