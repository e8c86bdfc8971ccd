"""Small pieces of English for messages to researchers."""

from collections.abc import Iterable
from difflib import get_close_matches


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(things: Iterable[str], most: int = 8) -> str:
    names = list(things)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def suggestion(wrong: str, known: Iterable[str]) -> str:
    names = list(known)
    if close := get_close_matches(wrong.lower(), names, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {listed(names, 40)}."
