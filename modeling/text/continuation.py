"""What every kind of model is asked, and what it answers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice


@dataclass(frozen=True)
class Request:
    prompt: str  # never ends in a space: the continuation owns the space between them
    seed: str  # all of this request's randomness, whatever else is asked beside it
    words: int  # about how many are wanted; bounds the work
    is_enough: Callable[[str], bool]  # of the continuation so far
    draw: int = 0  # how many have been rejected for this prompt


@dataclass(frozen=True)
class Continuation:
    text: str  # without the prompt
    ended: bool = False  # the model stopped by itself, so its last word is whole
    backoffs: int = 0


def request_for_words(prompt: str, seed: str, words: int) -> Request:
    """Ends once a further word has begun. `first_words` cuts that off."""
    return Request(prompt, seed, words, lambda text: len(text.split()) > words)


def first_words(text: str, words: int) -> str:
    ends = [found.end() for found in islice(re.finditer(r"\S+", text), words)]
    return text[: ends[-1]] if ends else ""
