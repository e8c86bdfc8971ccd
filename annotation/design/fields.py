"""What the parts of a spec are made of."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from workspace.tables.files import UNSTORABLE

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
