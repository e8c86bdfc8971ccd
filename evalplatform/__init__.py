"""This is the Django project: its settings, URLs, server, backups and the `evalplatform` command.

Only `api` is public.
"""

__all__ = ["api"]
