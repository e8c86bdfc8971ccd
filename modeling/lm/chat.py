"""Having an instruction-tuned model continue a text, as the start of its own reply."""

from dataclasses import dataclass
from typing import Any

from workspace.core.errors import InputError, gist


@dataclass(frozen=True)
class Conversation:
    system: str | None
    user: str
    reply: str  # as far as it is written for the model


def rendered(tokenizer: Any, conversation: Conversation) -> str:
    """By the model's own template, with the reply left open."""
    if not tokenizer.chat_template:
        raise InputError(
            f'The model "{tokenizer.name_or_path}" has no chat template. Its kind is causal_lm, unless you '
            "meant its instruction-tuned version."
        )
    turns = {"system": conversation.system, "user": conversation.user, "assistant": conversation.reply}
    messages = [{"role": role, "content": content} for role, content in turns.items() if content]
    try:
        return tokenizer.apply_chat_template(messages, tokenize=False, continue_final_message=True)
    except Exception as error:  # a template raises what it likes, as some do at a system prompt
        raise InputError(
            f'The chat template of "{tokenizer.name_or_path}" refuses these messages: {gist(error)}'
        ) from error


def chat_ids(tokenizer: Any, conversation: Conversation) -> list[int]:
    """The template has already written any start token."""
    return tokenizer(rendered(tokenizer, conversation), add_special_tokens=False)["input_ids"]
