"""This package serves the researcher's pages.

studies.py lists a study's pages, each with the function that serves it.
"""

from annotation.admin import studies, subjects

__all__ = ["studies", "subjects"]
