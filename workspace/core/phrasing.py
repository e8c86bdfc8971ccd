"""These functions put numbers and lists into English, for messages to researchers."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 item" or "1,200 items"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(things: Iterable[str], most: int = 8) -> str:
    """Join the first `most` names with commas, and say how many more there are."""
    names = list(things)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the known name closest to a wrong one, or that lists the names."""
    names = list(known)
    if close := get_close_matches(wrong.lower(), names, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {listed(names, 40)}."


def duration(seconds: float) -> str:
    """Return a length of time in a fitting unit, such as "3 hours"."""
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(1, round(seconds)), "second")


def size(count: int) -> str:
    """Return a number of bytes in a fitting unit, such as "1.5 GB"."""
    for unit, length in (("GB", 10**9), ("MB", 10**6)):
        if count >= length:
            return f"{count / length:,.1f} {unit}"
    return f"{max(1, round(count / 1000))} kB"


def pairs(values: Mapping[str, object]) -> str:
    """Return names and values as in "epochs 2, lora no", leaving out those that are None."""
    words = {True: "yes", False: "no"}
    return ", ".join(
        f"{key} {words[value] if isinstance(value, bool) else value}"
        for key, value in values.items()
        if value is not None
    )


def joined(things: Iterable[str]) -> str:
    """Join names as in "a, b and c"."""
    *others, last = things
    return f"{', '.join(others)} and {last}" if others else last


def with_stop(sentence: str) -> str:
    """End a sentence with a full stop, unless it or a quotation at its end has a closing mark."""
    return sentence if sentence.removesuffix("”").endswith((".", "?", "!")) else sentence + "."
