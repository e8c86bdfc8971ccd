from typing import ClassVar, Literal

from pydantic import Field

from annotation.generation.prompts import Prompts
from annotation.generation.redraws import Completer
from annotation.systems.kind import Materials, System
from workspace.fields import Text


class File(System):
    """Continuations from anywhere. They are stored with the study, so its spec holds no path."""

    kind: Literal["file"] = "file"
    origin: Text | None = Field(
        None,
        description="What writes the texts, for the methods paragraph. You upload them on the study's page.",
    )
    described: ClassVar[str] = "continuations of the same prompts that were written elsewhere"
    is_supplied: ClassVar[bool] = True

    def prepare(self, materials: Materials) -> Completer:
        prompts = Prompts.of(materials.design, list(materials.sentences))
        return materials.supplied[self.name].completer(self.name, prompts)
