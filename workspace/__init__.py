"""Teams, and what every app shares: the user-facing error, tables, and admin and command bases.

Internal: programs import from evalplatform.api.
"""

__all__: list[str] = []
