"""This module continues prompts in batches, and gives each prompt its own random numbers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

import torch

from modeling.lm.activations import fuse_activations
from modeling.lm.kernels import fast_layers
from modeling.lm.loading import LanguageModel
from modeling.lm.stepping import Reading
from modeling.text.batches import groups_by_size
from modeling.text.continuation import Continuation, Request
from workspace.core.errors import InputError

SORTED_TOGETHER = 256  # requests; with more, progress would be reported too rarely
WORTH_PREPARING = 4  # prompts; fewer are done sooner than the weights are laid out


@dataclass(frozen=True)
class Sampling:
    """These settings shape the distribution that tokens are drawn from.

    They have no defaults, so that whoever samples has the settings at hand to record.
    """

    temperature: float
    top_k: int  # 0 keeps every token
    top_p: float


def continue_prompts(
    model: LanguageModel,
    requests: Sequence[Request],
    sampling: Sampling,
    *,
    encode: Callable[[str], list[int]] | None = None,
) -> Iterator[Continuation]:
    """Yield a continuation for each request, in order. `encode` may put a prompt at the end of a chat."""
    fuse_activations(model.network)
    for group in groups_by_size(requests, lambda _: 1, SORTED_TOGETHER):
        yield from _continue(model, [_Prompt(model, request, encode) for request in group], sampling)


def pick_tokens(logits: torch.Tensor, uniforms: torch.Tensor, sampling: Sampling) -> torch.Tensor:
    """Sample one token for each row by the inverse CDF.

    `logits` has the shape (rows, vocabulary). `uniforms`, which lie in [0, 1), and the result have (rows,).
    """
    vocabulary = logits.shape[-1]
    scores, tokens = logits.float().topk(min(sampling.top_k or vocabulary, vocabulary))
    probabilities = (scores / sampling.temperature).softmax(-1)
    if sampling.top_p < 1:
        probabilities *= probabilities.cumsum(-1) - probabilities < sampling.top_p
    cumulative = probabilities.cumsum(-1)
    places = (cumulative < uniforms[:, None] * cumulative[:, -1:]).sum(-1, keepdim=True)
    return tokens.gather(-1, places).squeeze(-1)


def plain_ids(model: LanguageModel, prompt: str) -> list[int]:
    """Return the token ids of a text to continue, in which no spelt special token counts as one."""
    if not prompt:
        return [model.marks.start]
    tokenizer = model.tokenizer
    ids = [n for n in tokenizer(prompt, split_special_tokens=True)["input_ids"] if n < model.embedded_tokens]
    # Some tokenizers add an end. BERT's, which Chinese GPT-2s use, adds a separator.
    return ids[:-1] if len(ids) > 1 and ids[-1] in (tokenizer.eos_token_id, tokenizer.sep_token_id) else ids


class _Prompt:
    """This is a request with its prompt's tokens, and with room for at least one more."""

    def __init__(
        self, model: LanguageModel, request: Request, encode: Callable[[str], list[int]] | None
    ) -> None:
        self.request = request
        self.ids = model.readable(encode(request.prompt)) if encode else plain_ids(model, request.prompt)
        if not 0 < len(self.ids) < model.context:
            framed = " with its instruction" if encode else ""
            raise InputError(
                f'The prompt "{request.prompt}"{framed} is {len(self.ids)} tokens long, '
                f"and the model takes from 1 to {model.context - 1}."
            )
        self.room = min(request.most_tokens, model.context - len(self.ids))


class _Row:
    """A row holds one prompt's tokens and text while its batch is generated."""

    def __init__(self, model: LanguageModel, prompt: _Prompt) -> None:
        self._model, self._request = model, prompt.request
        self.rng, self.ids, self.room = Random(prompt.request.seed), list(prompt.ids), prompt.room
        self._prompt_size = len(self._decoded())
        self.text, self.ended, self.done = "", False, False

    def _decoded(self) -> str:
        # Always with the prompt, as some tokenizers drop a space at the start.
        return self._model.tokenizer.decode(self.ids, clean_up_tokenization_spaces=False)

    def add_token(self, token: int) -> None:
        if token in self._model.end_ids:
            self.ended = self.done = True
            return
        self.ids.append(token)
        self.room -= 1
        self.text = self._decoded()[self._prompt_size :]
        # A last U+FFFD is the first half of a letter that the next token may complete.
        self.done = not self.room or self._request.is_enough(self.text.rstrip("\ufffd"))


def _continue(model: LanguageModel, prompts: list[_Prompt], sampling: Sampling) -> list[Continuation]:
    """Continue the prompts in batches of similar length, which need little padding."""

    def generate(batch: list[int]) -> list[_Row]:
        rows = [_Row(model, prompts[order[place]]) for place in batch]
        _generate(model, rows, sampling)
        return rows

    order = sorted(range(len(prompts)), key=lambda n: -len(prompts[n].ids))
    with fast_layers(model.network, prepared=len(prompts) >= WORTH_PREPARING):
        rows = [row for _, batch in model.limit.in_batches([1] * len(order), generate) for row in batch]
    by_place = dict(zip(order, rows, strict=True))
    return [Continuation(by_place[n].text, by_place[n].ended) for n in range(len(prompts))]


@torch.inference_mode()
def _generate(model: LanguageModel, rows: list[_Row], sampling: Sampling) -> None:
    """Add tokens to the rows until all are done. A row that is done leaves the batch."""
    width = max(len(row.ids) for row in rows)
    others = [row for row in rows if len(row.ids) < width]
    # A long prompt's padded neighbours may pass the last position before they end.
    if others and (width + max(row.room for row in rows) > model.context or not model.takes_padding):
        _generate(model, [row for row in rows if len(row.ids) == width], sampling)
        _generate(model, others, sampling)
        return
    reading = Reading.of(model, [row.ids for row in rows])
    while rows:
        logits, reading = reading.next_logits()
        tokens = pick_tokens(logits, logits.new_tensor([row.rng.random() for row in rows]), sampling).tolist()
        for row, token in zip(rows, tokens, strict=True):
            row.add_token(token)
        kept = [place for place, row in enumerate(rows) if not row.done]
        reading = reading.followed_by(tokens)
        if 0 < len(kept) < len(rows):
            reading = reading.of_rows(kept)
        rows = [rows[place] for place in kept]
