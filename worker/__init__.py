"""This package holds the Job table and the code that runs jobs.

It knows nothing of what a job does: each app registers its handlers in its own jobs.py. The package is
internal, and programs import from evalplatform.api.
"""

__all__: list[str] = []
