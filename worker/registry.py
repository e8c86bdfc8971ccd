"""The registry maps each kind of job to the function that does it."""

from collections.abc import Callable

from django.utils.module_loading import autodiscover_modules

Handler = Callable[..., None]
_handlers: dict[str, Handler] = {}


def handles(kind: str) -> Callable[[Handler], Handler]:
    """Register the decorated function as the handler of this kind of job.

    It is called as `handler(attempt, **job.arguments)`, and writes its result inside `attempt.publishing()`.
    """

    def register(handler: Handler) -> Handler:
        _handlers[kind] = handler
        return handler

    return register


def handler_for(kind: str) -> Handler:
    """Return the handler of a kind of job, after loading each app's jobs.py."""
    autodiscover_modules("jobs")
    return _handlers[kind]
