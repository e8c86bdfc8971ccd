"""This module excludes items from an opened study's results."""

from collections.abc import Sequence

from annotation.models import Study
from annotation.stimuli.items import find_item
from annotation.studies.amendments.base import locked_opened
from annotation.studies.change_log import log, redacted_reason
from workspace.core.errors import InputError


def set_items_excluded(
    study: Study, labels: Sequence[str], excluded: bool, reason: str = "", by: str = ""
) -> None:
    """Leave items out of the results, or count them again.

    Their judgements stay stored. Subjects still see them, so that all seats stay alike.
    """
    with locked_opened(study):
        reason = redacted_reason(study, reason)
        for label in labels:
            if (find_item(study, label).label in study.excluded_items) != excluded:
                if excluded:
                    study.excluded_items.append(label)
                else:
                    study.excluded_items.remove(label)
                log(study, "exclude_item" if excluded else "include_item", label, by=by, reason=reason)
        if len(study.excluded_items) == study.items.count():
            raise InputError("That would leave no item.")
        study.save(update_fields=["excluded_items"])
