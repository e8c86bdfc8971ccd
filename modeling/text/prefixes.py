"""This module checks a source's prefix, such as "Wikipedia {title}", and fills it in for each document."""

import re

from modeling.text.documents import LABELS, Document
from workspace.core.errors import InputError
from workspace.fields import MAX_LABEL
from workspace.files.text import check_storable, normalised

PLACEHOLDER = re.compile(r"\{(\w*)\}")


def checked_prefix(prefix: str) -> str:
    """Return the prefix with tidy spacing, and refuse one that is too long or has an unknown placeholder."""
    prefix = " ".join(normalised(check_storable(prefix, "The prefix")).split())
    if len(prefix) > MAX_LABEL:
        raise InputError(f"A prefix may have {MAX_LABEL} characters, and this one has {len(prefix):,}.")
    if unknown := [name for name in PLACEHOLDER.findall(prefix) if name not in LABELS]:
        raise InputError(f"A prefix may hold {{title}} and {{url}}, but not {{{unknown[0]}}}.")
    return prefix


def missing_labels(prefix: str, document: Document) -> set[str]:
    """Return the prefix's placeholders for which the document has no value."""
    return {name for name in PLACEHOLDER.findall(prefix) if not getattr(document, name)}


def prefix_line(prefix: str, document: Document) -> str:
    """Return the prefix filled in for a document and ended with a line break, or "" if it is empty."""
    line = " ".join(PLACEHOLDER.sub(lambda match: getattr(document, match[1]), prefix).split())
    return line and line + "\n"
