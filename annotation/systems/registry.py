"""The kinds of system that complete prompts. A new kind is a module and a name in AnySystem. Pure."""

from typing import Annotated, get_args

from pydantic import Field

from annotation.systems.causal_lm import CausalLM
from annotation.systems.chat import Chat
from annotation.systems.file import File
from annotation.systems.gold import Gold
from annotation.systems.kind import System
from annotation.systems.markov import Markov

AnySystem = Annotated[Gold | CausalLM | Chat | Markov | File, Field(discriminator="kind")]
SYSTEM_KINDS: dict[str, type[System]] = {
    kind.model_fields["kind"].default: kind for kind in get_args(get_args(AnySystem)[0])
}
