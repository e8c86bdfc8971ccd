"""Keeps a CSV cell from being run as a spreadsheet formula, in a way that reading undoes."""

import re

FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guard(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
