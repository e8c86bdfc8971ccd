"""The project: settings, URLs, the Celery app, and the `evalplatform` command.

Internal, but for `api`.
"""

__all__ = ["api"]
