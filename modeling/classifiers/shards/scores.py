"""A finished part's file: a job's scores, with a note of whose they are."""

import json
import zlib
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from modeling.classifiers.shards.plan import Plan, PlannedPart
from workspace.core.errors import InputError
from workspace.fields import Label, SpecPart, Text

NOTE = "part.json"


class Note(SpecPart):
    plan: str
    part: str
    provenance: dict[Label, Text]


def path_of(part: PlannedPart) -> str:
    return f"parts/{part.name}.npz"


def with_note(scores: bytes, plan: Plan, part: PlannedPart, provenance: dict[str, str]) -> bytes:
    """An npz file is a zip file, and numpy passes over what is no array."""
    content, note = BytesIO(scores), Note(plan=plan.identity, part=part.name, provenance=provenance)
    with ZipFile(content, "a") as archive:
        archive.writestr(NOTE, note.model_dump_json(indent=1))
    return content.getvalue()


def checked_provenance(content: bytes, name: str, plan: Plan, part: PlannedPart) -> dict[str, str]:
    """Refuses a file that is not this part of this plan, whole."""
    mend = f"Delete it, and run shard {part.shard}/{plan.asked.shards} again."
    try:
        with ZipFile(BytesIO(content)) as archive:
            if broken := archive.testzip():
                raise BadZipFile(broken)
            note = Note.model_validate(json.loads(archive.read(NOTE)))
    except (BadZipFile, zlib.error, ValueError, KeyError, EOFError, RuntimeError, OSError) as error:
        raise InputError(f"{name} is damaged. {mend}") from error
    if (note.plan, note.part) != (plan.identity, part.name):
        raise InputError(
            f"{name} belongs to another {'part' if note.plan == plan.identity else 'run'}. {mend}"
        )
    return note.provenance
