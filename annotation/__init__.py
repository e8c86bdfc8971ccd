"""This package manages studies, with their stimuli, seats, subjects, answers and results.

It is internal: programs import from evalplatform.api.
"""

__all__: list[str] = []
