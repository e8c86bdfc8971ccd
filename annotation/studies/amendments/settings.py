"""The few changes that an opened study allows. Each is logged, and none alters a trial."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError, transaction

from annotation.checks.coverage import coverage
from annotation.models import Study
from annotation.spec.recruiting import Recruiting
from annotation.spec.seat_plan import plan_seat
from annotation.spec.study import StudySpec, TaskSpec, parse_spec
from annotation.stimuli.items import find_item
from annotation.studies.change_log import log, publishable
from annotation.studies.drafts import locked, require_barred_studies, update_study
from annotation.studies.lifecycle import store_seats
from workspace.core.errors import InputError
from workspace.core.phrasing import counted, listed, suggestion

CONSENT, INSTRUCTIONS = "consent_text", "instructions"
# What may still be set in [recruiting], besides quotas. The rest decides what subjects do, or who counts.
AMENDABLE = (
    *("admit", "id_parameter", "platform", "platform_replaces", "barred_studies", "most_per_address"),
    *("reward", "debrief", "codes", "links"),
)
SECRET = ("codes", "links")  # the log is published


@contextmanager
def _opened(study: Study) -> Iterator[None]:
    with locked(study):
        _require_opened(study)
        yield


def _require_opened(study: Study) -> None:
    if study.is_draft:
        raise InputError(f'"{study.slug}" has not been opened. Edit the draft instead.')


def _store(study: Study, data: Mapping[str, Any]) -> StudySpec:
    spec = parse_spec(data)
    if fault := spec.fault_with(study.grid):
        raise InputError(f"{fault[0].upper()}{fault[1:]}.")
    study.spec_data = spec.as_data()
    study.save(update_fields=["spec_data"])
    return spec


def task_named(spec: StudySpec, kind: str | None) -> TaskSpec:
    kinds = listed(task.kind for task in spec.tasks)
    if not kind and len(spec.tasks) > 1:
        raise InputError(f"Name the task: {kinds}.")
    if task := spec.task(kind or spec.tasks[0].kind):
        return task
    raise InputError(f'"{spec.slug}" has no {kind} task. It has: {kinds}.')


def _with_task(spec: StudySpec, kind: str, **changes: Any) -> dict[str, Any]:
    data = spec.as_data()
    return data | {"tasks": [task | changes if task["kind"] == kind else task for task in data["tasks"]]}


def add_seats(study: Study, count: int, kind: str | None = None, reason: str = "", by: str = "") -> None:
    """They continue the task's plan, as if it had had so many from the start."""
    if count < 1:
        raise InputError("Add at least one seat.")
    with _opened(study):
        task = task_named(study.spec, kind)
        old, new = task.subjects, task.subjects + count
        spec, grid = _store(study, _with_task(study.spec, task.kind, subjects=new)), study.grid
        task = task_named(spec, task.kind)
        store_seats(study, (plan_seat(spec, task, grid, seat) for seat in range(old, new)))
        why = publishable(study, reason)
        log(study, "add_seats", task.kind, by=by, reason=why, before=str(old), after=str(new))


def remove_seats(study: Study, count: int, kind: str | None = None, reason: str = "", by: str = "") -> None:
    """Remove the task's last seats, so that its plan is the one that it would have had without them.

    The other seats keep their numbers, which label their subjects.
    """
    if count < 1:
        raise InputError("Remove at least one seat.")
    with transaction.atomic():
        # A newcomer's foreign keys lock the seat and the study. `locked` would block the second while we wait
        # for the first, which is a deadlock. This weaker lock only keeps other changes of the study out.
        if not Study.objects.select_for_update(no_key=True).filter(pk=study.pk).exists():
            raise InputError(f'The study "{study.slug}" has been deleted.')
        study.refresh_from_db()
        _require_opened(study)
        task = task_named(study.spec, kind)
        old, new = task.subjects, task.subjects - count
        # From here on, a newcomer to one of these seats has either been stored, or will be offered another.
        last = list(
            study.seats.filter(task=task.kind).order_by("-number").select_for_update()[: min(count, old)]
        )
        if count > (most := removable_seats(study, task.kind)):
            raise InputError(
                f"{task.kind} has {counted(old, 'seat')}, of which {most:,} can be removed. "
                "A task keeps its first seat, and all up to the last in which someone has sat."
            )
        study.seats.filter(task=task.kind, number__gte=last[-1].number).delete()
        _store(study, _with_task(study.spec, task.kind, subjects=new))
        why = publishable(study, reason)
        log(study, "remove_seats", task.kind, by=by, reason=why, before=str(old), after=str(new))


def removable_seats(study: Study, kind: str) -> int:
    """Count the task's seats after its first one, and after the last in which anyone has sat."""
    seats = study.seats.filter(task=kind).order_by("number")
    kept = seats.filter(subjects__isnull=False).last() or seats.first()
    return seats.filter(number__gt=kept.number).count() if kept else 0


def coverage_of(study: Study, kind: str | None) -> str:
    spec = study.spec
    alone = spec.model_copy(update={"tasks": [task_named(spec, kind)]})
    return " ".join(finding.message for finding in coverage(alone, study.grid))


def wording_of(spec: StudySpec, key: str, kind: str | None = None) -> str:
    if key not in (CONSENT, INSTRUCTIONS):
        raise InputError(f"Only {INSTRUCTIONS} and {CONSENT} can be reworded. Clone the study for the rest.")
    return spec.wording(task_named(spec, kind) if key == INSTRUCTIONS else None)[key]


def reword(
    study: Study, key: str, text: str, kind: str | None = None, reason: str = "", by: str = ""
) -> None:
    """Sets a task's instructions, or the consent text, for those who have yet to read them."""
    with _opened(study):
        spec, target = study.spec, key
        before = wording_of(spec, key, kind)
        if key == INSTRUCTIONS:
            task = task_named(spec, kind)
            data, target = (
                _with_task(spec, task.kind, strings=task.strings | {key: text}),
                f"{task.kind} {key}",
            )
        else:
            data = spec.as_data() | {"strings": spec.strings | {key: text}}
        if (after := wording_of(parse_spec(data), key, kind)) != before:
            _store(study, data)
            log(study, "reword", target, by=by, reason=publishable(study, reason), before=before, after=after)


def replace_words(
    study: Study, key: str, old: str, new: str, kind: str | None = None, reason: str = ""
) -> None:
    with _opened(study):
        text = wording_of(study.spec, key, kind)
        if (times := text.count(old)) != 1:
            raise InputError(f'"{old}" must be there once, and is there {counted(times, "time")}:\n{text}')
        reword(study, key, text.replace(old, new), kind, reason)


def set_items_excluded(
    study: Study, labels: Sequence[str], excluded: bool, reason: str = "", by: str = ""
) -> None:
    """Their judgements stay stored and stop counting. Subjects still see them, so seats stay alike."""
    with _opened(study):
        why = publishable(study, reason)
        for label in labels:
            if (find_item(study, label).label in study.excluded_items) != excluded:
                if excluded:
                    study.excluded_items.append(label)
                else:
                    study.excluded_items.remove(label)
                log(study, "exclude_item" if excluded else "include_item", label, by=by, reason=why)
        if len(study.excluded_items) == study.items.count():
            raise InputError("That would leave no item.")
        study.save(update_fields=["excluded_items"])


def set_running(study: Study, parts: Mapping[str, Any], by: str = "") -> None:
    """Replaces [recruiting], [quality] or both. An opened study takes only what can't bias it."""
    with locked(study):
        old, new = study.spec, parse_spec(study.spec_data | dict(parts))
        if study.is_draft:
            update_study(study, new)
            return
        if new.quality != old.quality or _frozen(new.recruiting) != _frozen(old.recruiting):
            raise InputError(
                f'"{study.slug}" has been opened, so its steps and quality rules are frozen. '
                f"These can change: {listed([*AMENDABLE, 'quotas'], 99)}."
            )
        require_barred_studies(study, new)
        _follow_platform(study, old.recruiting, new.recruiting)
        _store(study, new.as_data())
        was = _amendable(old.recruiting)
        for key, value in _amendable(new.recruiting).items():
            if value != was[key]:
                before, after = ("", "") if key in SECRET else (_said(was[key]), _said(value))
                log(study, "set", key, by=by, before=before, after=after)


def set_key(study: Study, key: str, value: Any, by: str = "") -> None:
    """One key of [recruiting] or [quality], such as reward or codes.completed. None unsets it."""
    with locked(study):
        parts = {name: study.spec.as_data()[name] for name in ("recruiting", "quality")}
        table, name = _place_of(study.spec, parts, key)
        table[name] = value
        if value is None:
            del table[name]
        set_running(study, parts, by)


def _place_of(spec: StudySpec, parts: dict[str, Any], key: str) -> tuple[dict[str, Any], str]:
    head, _, rest = key.partition(".")
    if head in SECRET and rest:
        return parts["recruiting"][head], rest
    if head == "quotas" and rest:
        number, _, option = rest.partition(".")
        questions = {str(n): one for n, one in enumerate(parts["recruiting"]["screening"], 1)}
        if number not in questions or not option:
            raise InputError("Write quotas.NUMBER.OPTION, with the number of a screening question, from 1.")
        return questions[number]["quotas"], option
    owners = {field: name for name in parts for field in type(getattr(spec, name)).model_fields}
    if key not in owners:
        raise InputError(f'[recruiting] and [quality] have no key "{key}". {suggestion(key, owners)}')
    return parts[owners[key]], key


def _frozen(recruiting: Recruiting) -> dict[str, Any]:
    free: dict[str, Any] = dict.fromkeys(AMENDABLE, True)
    return recruiting.model_dump(exclude=free | {"screening": {"__all__": {"quotas"}}})


def _amendable(recruiting: Recruiting) -> dict[str, Any]:
    quotas = {f"quotas of question {n}": one.quotas for n, one in enumerate(recruiting.screening, 1)}
    return recruiting.model_dump(include=set(AMENDABLE)) | quotas


def _said(value: Any) -> str:
    return (
        value or ""
        if isinstance(value, str | None)
        else json.dumps(value, ensure_ascii=False, sort_keys=True)
    )


def _follow_platform(study: Study, old: Recruiting, new: Recruiting) -> None:
    """Keep those who came by the study's own parameter known, when the parameter's platform is changed."""
    if not old.id_parameter or old.id_parameter != new.id_parameter or old.platform == new.platform:
        return
    came = [people.filter(platform=old.platform) for people in (study.subjects, study.screened_out)]
    refusal = InputError(
        f'The platform can\'t change: people from "{old.platform}" would no longer be known.'
    )
    # Those of a named platform may have come by its usual parameter, which stays that platform's.
    if old.platform != "other" and any(came):
        raise refusal
    try:
        for people in came:
            people.update(platform=new.platform)
    except IntegrityError as error:  # one id has come by both parameters
        raise refusal from error
