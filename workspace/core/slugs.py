"""Names for stored things, which commands and links use."""

import re
from collections.abc import Callable
from itertools import count

from django.utils.text import slugify

from workspace.core.errors import InputError


def check_name(name: str, what: str) -> None:
    if not re.fullmatch(r"[\w-]{1,50}", name, re.ASCII):
        raise InputError(
            f'"{name}" can\'t name {what}: use up to 50 letters, digits, hyphens and underscores.'
        )


def name_after(filename: str, otherwise: str, is_taken: Callable[[str], bool]) -> str:
    stem = slugify(filename.split(".")[0])[:40] or otherwise
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not is_taken(name))
