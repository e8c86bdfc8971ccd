"""What every kind of model is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    prompt: str  # never ends in a space: the continuation owns the space between them
    seed: str  # all of this request's randomness, whatever else is asked beside it
    words: int  # about how many are wanted; bounds the work
    is_enough: Callable[[str], bool]  # of the continuation so far


@dataclass(frozen=True)
class Continuation:
    text: str  # without the prompt
    ended: bool = False  # the model stopped by itself, so its last word is whole
    backoffs: int = 0
