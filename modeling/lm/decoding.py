"""This module writes whole replies in batches. A reply is handed over, and leaves its batch, as it ends."""

import copy
from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random

import torch
from torch import Tensor

from modeling.lm.activations import fuse_activations
from modeling.lm.control_tokens import thinking_ids
from modeling.lm.device import gigabytes, tokens_per_pass
from modeling.lm.kernels import fast_layers
from modeling.lm.loading import LanguageModel
from modeling.lm.options import Spelling, Spellings, option_masses, stop_ids
from modeling.lm.sampling import Sampling, pick_tokens
from modeling.lm.stepping import Reading
from modeling.text.batches import pad_right

CPU_CACHE_BYTES = 2 * 10**9  # a CPU's memory doesn't run out with an error that could be caught
NEGLIGIBLE = 1e-5  # a spelling whose first token is less likely is not worth another pass


@dataclass(eq=False)
class Draft:
    """A draft is a prompt with as much of its reply as has been written."""

    prompt: list[int]
    room: int  # the most tokens to write
    sampling: Sampling  # a temperature of 0 is greedy
    seed: str
    spellings: Spellings = field(default_factory=dict)  # of the options, if the question has any
    shares: dict[str, float] = field(default_factory=dict)  # by option, if together they are likely enough
    written: list[int] = field(default_factory=list)
    ended: bool = False  # by the model itself

    @property
    def length(self) -> int:
        return len(self.prompt) + len(self.written)

    @property
    def room_left(self) -> int:
        return 0 if self.ended else self.room - len(self.written)

    def draw(self) -> float:
        """Return the next token's random number, which is the same if a step has to be repeated."""
        return Random(f"{self.seed}/{len(self.written)}").random()


def write_replies(
    model: LanguageModel, drafts: Sequence[Draft], least_mass: float
) -> Generator[Draft, None, None]:
    """Yield each draft when it is finished. The longest prompts go first, as they need the most memory.

    If a draft's options together are likelier than `least_mass`, it also gets their shares.
    """
    stops = stop_ids(model.tokenizer, model.end_ids) if any(draft.spellings for draft in drafts) else []
    stops = [token for token in stops if token < model.embedded_tokens]
    fuse_activations(model.network)
    waiting = dict.fromkeys(sorted(drafts, key=lambda draft: -draft.length))
    batch: _Batch | None = None

    def advance() -> list[Draft]:
        nonlocal batch
        # If the memory runs out, this batch is let go, and a smaller one goes on from what is written.
        current, batch = batch, None
        if current is None:
            candidates = list(islice(waiting, model.limit.size))
            current = _Batch(model, _next_batch(model, candidates), stops, least_mass)
        finished = current.advance()
        batch = current if current.drafts else None
        return finished

    with fast_layers(model.network, prepared=True):
        while waiting:
            for draft in model.limit.fit(advance):
                del waiting[draft]
                yield draft


def _next_batch(model: LanguageModel, candidates: list[Draft]) -> list[Draft]:
    """Return the first draft, and as many of the next as fit the context and the memory beside it."""
    device, config = model.network.device, model.network.config.get_text_config()
    heads = getattr(config, "num_attention_heads", 1)
    cached_width = config.hidden_size * (getattr(config, "num_key_value_heads", None) or heads) // heads
    token_bytes = 2 * config.num_hidden_layers * cached_width * model.network.dtype.itemsize
    cache_tokens = (gigabytes(device) * 1e9 / 3 or CPU_CACHE_BYTES) // token_bytes
    for size in range(2, len(candidates) + 1):
        lengths = [draft.length for draft in candidates[:size]]
        end = max(lengths) + max(draft.room_left for draft in candidates[:size])
        is_too_large = size * max(lengths) > 4 * tokens_per_pass(device) or size * end > cache_tokens
        if is_too_large or end > model.context or (len(set(lengths)) > 1 and not model.takes_padding):
            return candidates[: size - 1]
    return candidates


class _Batch:
    """A batch holds the unfinished drafts that are written together."""

    def __init__(
        self, model: LanguageModel, drafts: list[Draft], stops: list[int], least_mass: float
    ) -> None:
        self.drafts, self._stops, self._least_mass = drafts, stops, least_mass
        self._end_ids = model.end_ids - thinking_ids(model.tokenizer)
        self._reading = Reading.of(model, [draft.prompt + draft.written for draft in drafts])

    @torch.inference_mode()
    def advance(self) -> list[Draft]:
        """Add a token to every draft, and return those that are now finished."""
        logits, reading = self._reading.next_logits()
        self._score_options(logits, reading)
        drafts, tokens = self.drafts, self._pick(logits)
        ends = [token in self._end_ids for token in tokens]
        kept = [row for row, draft in enumerate(drafts) if not ends[row] and draft.room_left > 1]
        self._reading = reading.followed_by(tokens)
        if 0 < len(kept) < len(drafts):
            self._reading = self._reading.of_rows(kept)
        # The drafts change last, when the memory can no longer run out.
        for draft, token, is_end in zip(drafts, tokens, ends, strict=True):
            draft.ended = is_end
            draft.written += [] if is_end else [token]
        self.drafts = [drafts[row] for row in kept]
        return [draft for draft in drafts if not draft.room_left]

    def _pick(self, logits: Tensor) -> list[int]:
        tokens, sampled = logits.argmax(-1), defaultdict(list)
        for row, draft in enumerate(self.drafts):
            if draft.sampling.temperature:
                sampled[draft.sampling].append(row)
        for sampling, rows in sampled.items():
            uniforms = logits.new_tensor([self.drafts[row].draw() for row in rows])
            tokens[rows] = pick_tokens(logits[rows], uniforms, sampling)
        return tokens.tolist()

    def _score_options(self, logits: Tensor, reading: Reading) -> None:
        """Give its options' shares to each draft that is about to start, if they are likely enough."""
        chances: dict[int, dict[Spelling, float]] = {}
        for row, draft in enumerate(self.drafts):
            if draft.spellings and not draft.written:
                likely = self._likely_spellings(draft, logits[row].softmax(-1))
                if sum(likely.values()) > self._least_mass:
                    chances[row] = likely
        unread = {row: list(likely) for row, likely in chances.items()}
        while turn := {row: spellings.pop() for row, spellings in unread.items() if spellings}:
            for row, chance in self._chances_to_finish(turn, reading).items():
                chances[row][turn[row]] *= chance
        for row in chances:
            draft = self.drafts[row]
            masses = option_masses(draft.spellings, chances[row])
            if (total := sum(masses.values())) > self._least_mass:
                draft.shares = {option: mass / total for option, mass in masses.items()}

    def _likely_spellings(self, draft: Draft, first: Tensor) -> dict[Spelling, float]:
        """Return the spellings that may be the reply, each with the probability of its first token."""
        starts = first[[spelling[0] for spelling in draft.spellings]].tolist()
        return {
            spelling: chance
            for spelling, chance in zip(draft.spellings, starts, strict=True)
            if chance > NEGLIGIBLE and len(spelling) <= draft.room
        }

    def _chances_to_finish(self, spellings: dict[int, Spelling], reading: Reading) -> dict[int, float]:
        """Return, by row, the probability that a spelling's rest and a stop follow its first token."""
        reading, chances = replace(reading, cache=copy.deepcopy(reading.cache)), dict.fromkeys(spellings, 1.0)
        rows = pad_right([spellings.get(row, ()) for row in range(len(self.drafts))], 0)
        # Some recurrent layers go on from their cache only by one token at a time.
        for read, tokens in enumerate(zip(*rows, strict=True), 1):
            logits, reading = reading.followed_by(tokens).next_logits()
            for row, spelling in spellings.items():
                if read <= len(spelling):
                    following = [spelling[read]] if read < len(spelling) else self._stops
                    chances[row] *= logits[row].softmax(-1)[following].sum().item()
        return chances
