from typing import ClassVar, Literal

from annotation.systems.sampled import Sampled


class CausalLM(Sampled):
    """Any Hugging Face causal language model."""

    kind: Literal["causal_lm"] = "causal_lm"
    described: ClassVar[str] = "a causal language model"
