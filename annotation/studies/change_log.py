"""This module logs what was done to a study after it opened."""

from annotation.design.validation import check_size
from annotation.models import Change, Study
from annotation.studies.redaction import Redactor
from workspace.files.text import check_storable

RULE, SUBJECT = "rule", "subject"  # who made a change, if no researcher did
MAX_REASON = 1000


def log(
    study: Study, action: str, target: str, *, by: str, reason: str = "", before: str = "", after: str = ""
) -> None:
    """Add a line to a study's log. Call it inside the change's transaction.

    Pass a reason that a researcher typed through `redacted_reason` first.
    """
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


def redacted_reason(study: Study, reason: str) -> str:
    """Check a reason and return it without ids, personal codes and e-mail addresses, as it is exported."""
    if not (reason := check_storable(reason.strip(), "The reason")):
        return ""
    check_size(reason, MAX_REASON, "The reason")
    return Redactor(study)(reason)
