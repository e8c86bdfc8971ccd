"""These functions check and make the names by which commands and links refer to stored things."""

import re
from collections.abc import Callable
from itertools import count

from django.utils.text import slugify

from workspace.core.errors import InputError


def check_name(name: str, what: str) -> None:
    """Raise InputError unless the name is a valid slug. `what` says what it names, such as "a team"."""
    if not re.fullmatch(r"[\w-]{1,50}", name, re.ASCII):
        raise InputError(
            f'"{name}" can\'t name {what}: use up to 50 letters, digits, hyphens and underscores.'
        )


def name_after(filename: str, otherwise: str, is_taken: Callable[[str], bool]) -> str:
    """Make an unused name from a file's name, or from `otherwise` if that has no usable letters."""
    stem = slugify(filename.split(".")[0])[:40] or otherwise
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not is_taken(name))
