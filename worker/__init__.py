"""The Job table and what runs it. Knows nothing of what a job does: apps register handlers in jobs.py.

Internal: programs import from evalplatform.api.
"""

__all__: list[str] = []
