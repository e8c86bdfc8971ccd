"""This module has an instruction-tuned model continue a text, by making the text the start of its reply."""

from dataclasses import dataclass
from typing import Any

from workspace.core.errors import InputError, first_line


@dataclass(frozen=True)
class Conversation:
    """A conversation holds a system prompt, the user's message and the start of the model's reply."""

    system: str | None
    user: str
    reply: str  # as far as it is written for the model


def render_chat(tokenizer: Any, conversation: Conversation) -> str:
    """Render a conversation with the model's own chat template, and leave the reply open."""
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
            f'The chat template of "{tokenizer.name_or_path}" refuses these messages: {first_line(error)}'
        ) from error


def chat_ids(tokenizer: Any, conversation: Conversation) -> list[int]:
    """Return a conversation's token ids. No start token is added, as the template has written any."""
    return tokenizer(render_chat(tokenizer, conversation), add_special_tokens=False)["input_ids"]
