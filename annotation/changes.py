"""The log of what was done to a study after it opened."""

import re
from collections.abc import Mapping

from annotation.design.cells import check_size
from annotation.design.platforms import INVITED
from annotation.models import Change, Study
from workspace.tables.files import check_storable

RULE, SUBJECT = "rule", "subject"  # who made a change, if no researcher did
MAX_REASON = 1000
SHORTEST_ID = 4  # a shorter one is more likely a plain number in the text


def log(
    study: Study, action: str, target: str, *, by: str, reason: str = "", before: str = "", after: str = ""
) -> None:
    """Call it in the transaction of the change. `reason` has been through `publishable`."""
    Change.objects.create(
        study=study,
        seated=study.subjects.count(),
        action=action,
        target=target,
        by=by,
        reason=reason,
        before=before,
        after=after,
    )


def publishable(study: Study, reason: str) -> str:
    """Reasons are exported, so an outside id or a personal code in one becomes its subject's label."""
    if not (reason := check_storable(reason.strip(), "The reason")):
        return ""
    check_size(reason, MAX_REASON, "The reason")
    labels = {
        outside_id: label
        for people in (study.subjects, study.screened_out)
        for outside_id, label in people.exclude(outside_id="").values_list("outside_id", "label")
    }
    return _relabelled(reason, labels | dict(study.subjects.values_list("code", "label")))


def _relabelled(text: str, labels: Mapping[str, str]) -> str:
    for outside_id in sorted(labels, key=len, reverse=True):
        name = outside_id.removeprefix(INVITED)
        if len(name) >= SHORTEST_ID and name in text:
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", labels[outside_id], text)
    return text
