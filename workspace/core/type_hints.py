"""This module reads the type hints of a spec's fields, from which flags and form inputs are made."""

from typing import Annotated, Any, get_args, get_origin


def bare_type(hint: Any) -> Any:
    """Return a type hint without `| None` and without constraints."""
    if type(None) in get_args(hint):
        hint = get_args(hint)[0]
    return get_args(hint)[0] if get_origin(hint) is Annotated else hint
