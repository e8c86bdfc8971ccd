from collections.abc import Iterator, Sequence
from typing import ClassVar, Literal

from pydantic import Field

from annotation.design.generation import Completer
from annotation.systems.kind import Materials, System
from modeling.text.continuation import Continuation, Request
from workspace.fields import Text


class CausalLM(System):
    """Any Hugging Face causal language model. The sampling defaults are GePpeTto's."""

    kind: Literal["causal_lm"] = "causal_lm"
    model: Text = Field(description="A model trained here, a folder, or a name on the Hugging Face hub.")
    temperature: float = Field(1.0, ge=0.01, le=100)
    top_k: int = Field(50, ge=0, description="0 keeps every token; 1 is greedy.")
    top_p: float = Field(0.95, gt=0, le=1)
    described: ClassVar[str] = "a causal language model"
    uses_gpu: ClassVar[bool] = True

    def prepare(self, materials: Materials) -> Completer:
        from modeling.lm.device import find_device
        from modeling.lm.loading import current_model, load_tokenizer
        from modeling.lm.sampling import Sampling, continue_prompts

        device, name = find_device(), materials.locate(self.model)
        load_tokenizer(name)
        provenance: dict[str, str] = {}

        def complete(requests: Sequence[Request]) -> Iterator[Continuation]:
            model = current_model(name, device)
            provenance.update(model.provenance)
            return continue_prompts(model, requests, Sampling(self.temperature, self.top_k, self.top_p))

        return Completer(self.name, complete, cost=100, provenance=provenance)
