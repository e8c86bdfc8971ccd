"""A finished part's file holds its scores, with a note of the plan and the part that they belong to."""

import json
import zlib
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from modeling.classifiers.shards.plan import Plan, PlannedPart
from workspace.core.errors import InputError
from workspace.fields import Label, SpecPart, Text

NOTE = "part.json"


class Note(SpecPart):
    """A note is the plan's identity, the part's name and its provenance, as stored beside its scores."""

    plan: str
    part: str
    provenance: dict[Label, Text]


def path_of(part: PlannedPart) -> str:
    """Return the path of a part's file within the run's folder."""
    return f"parts/{part.name}.npz"


def with_note(scores: bytes, plan: Plan, part: PlannedPart, provenance: dict[str, str]) -> bytes:
    """Add the note to an npz file of scores. That is a zip file, and numpy passes over what is no array."""
    content, note = BytesIO(scores), Note(plan=plan.identity, part=part.name, provenance=provenance)
    with ZipFile(content, "a") as archive:
        archive.writestr(NOTE, note.model_dump_json(indent=1))
    return content.getvalue()


def checked_provenance(content: bytes, name: str, plan: Plan, part: PlannedPart) -> dict[str, str]:
    """Return the provenance in a part's file. Refuse one that is damaged, or is not this plan's part."""
    advice = f"Delete it, and run shard {part.shard}/{plan.asked.shards} again."
    try:
        with ZipFile(BytesIO(content)) as archive:
            if broken := archive.testzip():
                raise BadZipFile(broken)
            note = Note.model_validate(json.loads(archive.read(NOTE)))
    except (BadZipFile, zlib.error, ValueError, KeyError, EOFError, RuntimeError, OSError) as error:
        raise InputError(f"{name} is damaged. {advice}") from error
    if (note.plan, note.part) != (plan.identity, part.name):
        other = "part" if note.plan == plan.identity else "run"
        raise InputError(f"{name} belongs to another {other}. {advice}")
    return note.provenance
