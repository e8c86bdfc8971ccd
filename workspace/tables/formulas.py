"""Keeps a CSV cell from being run as a spreadsheet formula, in a way that reading undoes."""

import re

FORMULA = re.compile(r"'*[=+\-@\t\r]")
NEGATIVE = re.compile(r"-\d+(\.\d+)?", re.ASCII)  # such as a rating, which R and pandas must read as a number


def guard(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) and not NEGATIVE.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
