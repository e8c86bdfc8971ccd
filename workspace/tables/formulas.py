"""These functions keep a spreadsheet from running a CSV cell as a formula, in a way that reading undoes."""

import re

FORMULA = re.compile(r"'*[=+\-@\t\r]")
NEGATIVE = re.compile(r"-\d+(\.\d+)?", re.ASCII)  # such as a rating, which R and pandas must read as a number


def guard(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    return f"'{text}" if FORMULA.match(text) and not NEGATIVE.fullmatch(text) else text


def unguard(text: str) -> str:
    """Remove the apostrophe that `guard` added."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
