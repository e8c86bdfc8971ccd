"""This module changes a study's [recruiting] and [quality] tables."""

import json
from collections.abc import Mapping
from typing import Any

from django.db import IntegrityError

from annotation.models import Study
from annotation.spec.platforms import platforms_by_parameter
from annotation.spec.recruiting import Recruiting
from annotation.spec.study import StudySpec, parse_spec
from annotation.studies.amendments.base import store_spec
from annotation.studies.change_log import log
from annotation.studies.drafts import locked, require_barred_studies, update_study
from workspace.core.errors import InputError
from workspace.core.phrasing import listed, suggestion

# What may still be set in [recruiting], besides quotas. The rest decides what subjects do, or who counts.
AMENDABLE = (
    *("admit", "id_parameter", "platform", "platform_replaces", "barred_studies", "most_per_address"),
    *("reward", "debrief", "codes", "links"),
)
SECRET = ("codes", "links")  # their values stay out of the log, which is published


def set_settings(study: Study, parts: Mapping[str, Any], by: str = "") -> None:
    """Replace [recruiting], [quality] or both. An opened study takes only the changes that can't bias it."""
    with locked(study):
        old, new = study.spec, parse_spec(study.spec_data | dict(parts))
        if study.is_draft:
            update_study(study, new)
            return
        if new.quality != old.quality or _frozen_values(new.recruiting) != _frozen_values(old.recruiting):
            raise InputError(
                f'"{study.slug}" has been opened, so its steps and quality rules are frozen. '
                f"These can change: {listed([*AMENDABLE, 'quotas'], 99)}."
            )
        require_barred_studies(study, new)
        _follow_platform(study, old.recruiting, new.recruiting)
        store_spec(study, new.as_data())
        # Whoever finished while no reward was set gets the first that is, unless they have been paid.
        unrewarded = study.subjects.filter(finished_at__isnull=False, reward=None, paid_at=None)
        unrewarded.update(reward=new.recruiting.reward)
        old_values = _amendable_values(old.recruiting)
        for key, value in _amendable_values(new.recruiting).items():
            if value != old_values[key]:
                before, after = ("", "") if key in SECRET else (_for_log(old_values[key]), _for_log(value))
                log(study, "set", key, by=by, before=before, after=after)


def set_key(study: Study, key: str, value: object, by: str = "") -> None:
    """Set one key of [recruiting] or [quality], such as reward or codes.completed. None unsets it."""
    with locked(study):
        parts = {name: study.spec.as_data()[name] for name in ("recruiting", "quality")}
        table, name = _locate_key(study.spec, parts, key)
        table[name] = value
        if value is None:
            del table[name]
        set_settings(study, parts, by)


def _locate_key(spec: StudySpec, parts: dict[str, Any], key: str) -> tuple[dict[str, Any], str]:
    """Return the table within `parts` that holds a dotted key, and the key's name in that table."""
    head, _, rest = key.partition(".")
    if head in SECRET and rest:
        return parts["recruiting"][head], rest
    if head == "quotas" and rest:
        number, _, option = rest.partition(".")
        questions = {str(n): entry for n, entry in enumerate(parts["recruiting"]["screening"], 1)}
        if number not in questions or not option:
            raise InputError("Write quotas.NUMBER.OPTION, with the number of a screening question, from 1.")
        return questions[number]["quotas"], option
    owners = {field: name for name in parts for field in type(getattr(spec, name)).model_fields}
    if key not in owners:
        raise InputError(f'[recruiting] and [quality] have no key "{key}". {suggestion(key, owners)}')
    return parts[owners[key]], key


def _frozen_values(recruiting: Recruiting) -> dict[str, Any]:
    free: dict[str, Any] = dict.fromkeys(AMENDABLE, True)
    return recruiting.model_dump(exclude=free | {"screening": {"__all__": {"quotas"}}})


def _amendable_values(recruiting: Recruiting) -> dict[str, Any]:
    quotas = {f"quotas of question {n}": entry.quotas for n, entry in enumerate(recruiting.screening, 1)}
    return recruiting.model_dump(include=set(AMENDABLE)) | quotas


def _for_log(value: object) -> str:
    if isinstance(value, str | None):
        return value or ""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _follow_platform(study: Study, old: Recruiting, new: Recruiting) -> None:
    """Move the people who came by a parameter to its new platform, so that they stay known."""
    before, after = platforms_by_parameter(old), platforms_by_parameter(new)
    for parameter in (name for name in before.keys() & after.keys() if before[name] != after[name]):
        platform = before[parameter]
        groups = [people.filter(platform=platform) for people in (study.subjects, study.screened_out)]
        refusal = InputError(f'That can\'t change now: people from "{platform}" would no longer be known.')
        if platform in after.values() and any(groups):  # they may have come by its other parameter
            raise refusal
        try:
            for people in groups:
                people.update(platform=after[parameter])
        except IntegrityError as error:  # one id has come by both parameters
            raise refusal from error
