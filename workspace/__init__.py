"""This package holds teams and what every app shares: errors, files, tables, figures, admin and commands.

It is internal, and programs import from evalplatform.api.
"""

__all__: list[str] = []
