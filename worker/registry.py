"""Which function does which kind of job."""

from collections.abc import Callable

from django.utils.module_loading import autodiscover_modules

Handler = Callable[..., None]
_handlers: dict[str, Handler] = {}


def handles(kind: str) -> Callable[[Handler], Handler]:
    """Registers `handler(attempt, **job.arguments)`. It writes its result inside `attempt.publishing()`."""

    def register(handler: Handler) -> Handler:
        _handlers[kind] = handler
        return handler

    return register


def handler_for(kind: str) -> Handler:
    autodiscover_modules("jobs")
    return _handlers[kind]
