"""Small pieces of English for messages to researchers."""

from collections.abc import Iterable, Mapping
from decimal import ROUND_HALF_UP, Decimal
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


def duration(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(1, round(seconds)), "second")


def size(count: int) -> str:
    """Of so many bytes."""
    for unit, length in (("GB", 10**9), ("MB", 10**6)):
        if count >= length:
            return f"{count / length:,.1f} {unit}"
    return f"{max(1, round(count / 1000))} kB"


def pairs(values: Mapping[str, object]) -> str:
    """As in "epochs 2, lora no". What has no value is left out."""
    words = {True: "yes", False: "no"}
    return ", ".join(
        f"{key} {words[value] if isinstance(value, bool) else value}"
        for key, value in values.items()
        if value is not None
    )


def percent(share: float) -> float:
    """To one decimal, with halves away from zero, as people round them."""
    return rounded(100 * share, 1)


def rounded(number: float, decimals: int) -> float:
    return float(Decimal(f"{number:.9f}").quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)) + 0.0


def joined(things: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *others, last = things
    return f"{', '.join(others)} and {last}" if others else last


def with_stop(sentence: str) -> str:
    """A quotation at its end may have brought one."""
    return sentence if sentence.removesuffix("”").endswith((".", "?", "!")) else sentence + "."
