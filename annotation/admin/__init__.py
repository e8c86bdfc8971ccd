"""The researcher's pages."""

from annotation.admin import studies, subjects

__all__ = ["studies", "subjects"]
