"""The line that leads each document of a source, such as "Wikipedia {title}"."""

import re

from modeling.text.documents import LABELS, Document
from workspace.core.errors import InputError
from workspace.fields import MAX_LABEL
from workspace.files.text import check_storable, normalised

PLACE = re.compile(r"\{(\w*)\}")


def checked_prefix(prefix: str) -> str:
    prefix = " ".join(normalised(check_storable(prefix, "The prefix")).split())
    if len(prefix) > MAX_LABEL:
        raise InputError(f"A prefix may have {MAX_LABEL} characters, and this one has {len(prefix):,}.")
    if unknown := [name for name in PLACE.findall(prefix) if name not in LABELS]:
        raise InputError(f"A prefix may hold {{title}} and {{url}}, but not {{{unknown[0]}}}.")
    return prefix


def lacking(prefix: str, document: Document) -> set[str]:
    return {name for name in PLACE.findall(prefix) if not getattr(document, name)}


def lead_of(prefix: str, document: Document) -> str:
    line = " ".join(PLACE.sub(lambda place: getattr(document, place[1]), prefix).split())
    return line and line + "\n"
