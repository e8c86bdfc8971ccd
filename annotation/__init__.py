"""Studies: their stimuli, seats, subjects, answers and results.

Internal: programs import from evalplatform.api.
"""

__all__: list[str] = []
