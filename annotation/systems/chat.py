from collections.abc import Callable
from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator

from annotation.systems.sampled import Sampled
from workspace.fields import Text

PROMPT = "{prompt}"


class Chat(Sampled):
    """An instruction-tuned model. Its reply is begun with the prompt, so it continues that as others do."""

    kind: Literal["chat"] = "chat"
    instruction: Text = Field(
        f"Continue this text in the same style, as one long sentence: {PROMPT}",
        description=f"The user's message. Without {PROMPT} in it, the prompt follows it.",
    )
    prefill: Text = Field(
        PROMPT, description="The start of the reply, which ends in the prompt. Subjects see only the prompt."
    )
    system_prompt: Text | None = Field(None, description="Default: the chat template's own, if it has one.")
    described: ClassVar[str] = "an instruction-tuned model, whose reply was prefilled up to the prompt's end"

    @field_validator("prefill")
    @classmethod
    def _ends_in_the_prompt(cls, prefill: str) -> str:
        if PROMPT in prefill and not prefill.endswith(PROMPT):
            raise ValueError(f"must end in {PROMPT}, since the model continues from there")
        return prefill

    def encoder(self, tokenizer: Any, provenance: dict[str, str]) -> Callable[[str], list[int]]:
        from modeling.lm.chat import Conversation, chat_ids, rendered

        def about(prompt: str) -> Conversation:
            return Conversation(
                self.system_prompt and self.system_prompt.replace(PROMPT, prompt),
                _filled(self.instruction, "\n\n", prompt),
                _filled(self.prefill, " ", prompt),
            )

        provenance["input"] = rendered(
            tokenizer, about(PROMPT)
        )  # a template may add a system prompt, or the date
        return lambda prompt: chat_ids(tokenizer, about(prompt))


def _filled(text: str, joint: str, prompt: str) -> str:
    return text.replace(PROMPT, prompt) if PROMPT in text else text + joint + prompt
