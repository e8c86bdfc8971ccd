"""What the parts of a spec are made of."""

import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError
from pydantic.fields import FieldInfo

from workspace.core.errors import InputError
from workspace.files.text import UNSTORABLE

MAX_LABEL = 200
MAX_TEXT = 20_000


def _storable(text: str) -> str:
    if found := UNSTORABLE.search(text):
        raise ValueError(f"holds a control character (U+{ord(found[0]):04X})")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n"))


Label = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_LABEL),
    AfterValidator(_storable),
]
Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT),
    AfterValidator(_storable),
]


class SpecPart(BaseModel):
    """A field's description is its help in the admin."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Part = TypeVar("Part", bound=SpecPart)


def validated(part: type[Part], data: Mapping[str, Any]) -> Part:
    try:
        return part.model_validate(data)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        problem = error["msg"].removeprefix("Value error, ").replace("Input should", "this must")
        raise InputError(f"{str(error['loc'][0]).replace('_', ' ').capitalize()}: {problem}.") from invalid


def kind_of(field: FieldInfo) -> Any:
    """A field's type, without `| None` and constraints."""
    kind: Any = field.annotation
    if type(None) in get_args(kind):
        kind = get_args(kind)[0]
    return get_args(kind)[0] if get_origin(kind) is Annotated else kind
