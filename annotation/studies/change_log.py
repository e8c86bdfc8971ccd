"""The log of what was done to a study after it opened."""

from annotation.design.grid import check_size
from annotation.models import Change, Study
from annotation.studies.redaction import Redactor
from workspace.files.text import check_storable

RULE, SUBJECT = "rule", "subject"  # who made a change, if no researcher did
MAX_REASON = 1000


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
    """Check a reason, and take ids, personal codes and e-mail addresses out of it, as it is exported."""
    if not (reason := check_storable(reason.strip(), "The reason")):
        return ""
    check_size(reason, MAX_REASON, "The reason")
    return Redactor(study)(reason)
