"""This module refuses a user's input with a message that says where the mistake is."""

from collections.abc import Iterator
from contextlib import contextmanager

from workspace.core.errors import InputError


def check_size(text: str, most: int, what: str) -> None:
    """Refuse a text that is empty or has more than `most` characters. The message starts with `what`."""
    if not text:
        raise InputError(f"{what} is empty.")
    if len(text) > most:
        raise InputError(f"{what} is longer than {most:,} characters.")


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any InputError that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
