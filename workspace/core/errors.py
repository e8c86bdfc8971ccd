from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """A mistake that the user can mend. The message names the cause and the place, and is shown as it is."""


@contextmanager
def naming(what: str) -> Iterator[None]:
    """Around loading a user's files with a library."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each file format's library has its own kind
        raise InputError(f"{what} can't be loaded: {gist(error)}") from error


def gist(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]
