"""This module keeps linear algebra on one thread.

The model's matrices are small. Further threads mostly wait by spinning, which triples the CPU time and takes
the cores that subjects' requests need.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it brings a BLAS of its own, and only loaded ones are found)

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS to one thread, for a `with` block or for a decorated function."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
